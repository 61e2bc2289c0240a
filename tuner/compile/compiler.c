#include "compile/compiler.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "compile/diagnosis.h"
#include "compile/host_reference.h"
#include "compile/inspect.h"
#include "compile/scratch.h"
#include "compile/with_nvcc.h"
#include "compile/with_nvrtc.h"

// The process that feeds the GPU goes first. Any more, and compiles would starve on a busy host.
enum { NICENESS = 2 };
enum { OLDEST_ARCH_OF_CUDA_13 = 75 };

typedef struct {
    const CompileSetup *setup;
    const char *scratch;
    Nvrtc *nvrtc;
    Error why_no_nvrtc;
} Server;

static CompileResult run_compiler(Arena *arena, const Server *server, const CompileSetup *setup,
                                  Compiler compiler, const Unit *unit) {
    CompileResult result =
        !unit->arch                 ? host_reference_compile(arena, setup, unit, server->scratch)
        : compiler == COMPILER_NVCC ? nvcc_compile(arena, setup, unit, server->scratch)
        : server->nvrtc ? nvrtc_compile(arena, server->nvrtc, setup, unit, server->scratch)
                        : result_fault(server->why_no_nvrtc.message);
    scratch_remove(server->scratch);
    const char *cause =
        result.state == RESULT_REFUSED ? find_system_error(arena, result.log) : NULL;
    if (!cause) return result;
    return result_fault(arena_format(
        arena,
        "the machine failed the compiler: %s\nCheck the space in TMPDIR, and lower --jobs "
        "if memory ran out",
        cause));
}

// The source is blamed only for an error that the compiler reports, and that an empty kernel does
// not cause too.
static CompileResult find_cause(Arena *arena, const Server *server, Compiler compiler,
                                const Unit *unit, CompileResult refused) {
    CompileSetup setup = *server->setup;
    if (is_about_users_code(setup.spec, refused.log)) return refused;
    setup.device = (Bundle){.main = "__global__ void tune_empty() {}\n", .is_complete = true};
    setup.leading_includes = "";
    CompileResult empty =
        run_compiler(arena, server, &setup, compiler, &(Unit){.arch = unit->arch, .macros = ""});
    if (empty.state == RESULT_FAULT) return empty;
    if (empty.state == RESULT_BUILT) {
        if (has_diagnostic(refused.log)) return refused;
        return (CompileResult){.state = RESULT_CRASHED, .log = last_line(arena, refused.log)};
    }
    const char *name = compiler == COMPILER_NVCC ? "nvcc" : "NVRTC";
    if (!is_about_unknown_arch(empty.log) ||
        options_target(arena, setup.spec, unit->arch).arch != unit->arch)
        return result_fault(arena_format(
            arena,
            "%s cannot compile even an empty kernel; check the toolkit, its host compiler "
            "and the spec's options:\n%s",
            name, empty.log));
    return (CompileResult){
        .state = RESULT_UNSUPPORTED,
        .log = arena_format(
            arena, "the CUDA Toolkit in %s does not support sm_%d; set CUDA_HOME to %s",
            setup.toolchain.home, unit->arch,
            unit->arch < OLDEST_ARCH_OF_CUDA_13 ? "an older one (CUDA 12 supports sm_50 and later)"
                                                : "a newer one")};
}

static CompileResult compile(Arena *arena, const Server *server, Compiler compiler,
                             const Unit *unit) {
    CompileResult result = run_compiler(arena, server, server->setup, compiler, unit);
    if (!unit->arch) return result; // any failure of a reference stops the run
    if (result.state == RESULT_REFUSED && strstr(result.log, OVERLOADED_NAME)) {
        Unit picking = unit_picking_overloads(arena, unit);
        CompileResult again = run_compiler(arena, server, server->setup, compiler, &picking);
        if (again.state != RESULT_REFUSED || !is_about_kernel_name(again.log)) result = again;
    }
    if (result.state == RESULT_BUILT) inspect_cubin(arena, server->setup, unit, &result);
    Error error;
    if (result.state != RESULT_BUILT && compiler == COMPILER_NVCC &&
        !scratch_check_space(arena, server->scratch, &error))
        return result_fault(arena_string(arena, error.message));
    return result.state == RESULT_REFUSED ? find_cause(arena, server, compiler, unit, result)
                                          : result;
}

static bool serve_one(Server server, Text *message) {
    Compiler compiler;
    if (!message_receive(CHILD_SOCKET, message)) return false;
    memcpy(&compiler, message->data, sizeof compiler);
    if (!message_receive(CHILD_SOCKET, message)) return false;

    Arena arena = {0};
    Unit unit = unit_deserialize(&arena, message);
    CompileSetup setup = *server.setup;
    setup.spec = unit_spec(&arena, &unit, setup.spec);
    server.setup = &setup;
    CompileResult result = compile(&arena, &server, compiler, &unit);
    result.compiler = compiler;
    text_clear(message);
    result_serialize(message, &result);
    arena_free(&arena);
    return message_send(CHILD_SOCKET, message->data, message->length);
}

static bool work_is_waiting(void) {
    return poll(&(struct pollfd){.fd = CHILD_SOCKET, .events = POLLIN}, 1, 0) > 0;
}

static int serve(void *context) {
    Server *server = context;
    Arena arena = {0};
    Text message = {0};
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (server->setup->spec->compiler != COMPILER_NVCC)
        server->nvrtc = nvrtc_load(&arena, &server->setup->toolchain, &server->why_no_nvrtc);
    if (server->nvrtc && !work_is_waiting()) nvrtc_warm_up(server->nvrtc);

    while (serve_one(*server, &message)) continue;
    text_free(&message);
    arena_free(&arena);
    return 0;
}

bool compiler_start(CompilerProcess *process, Arena *arena, const CompileSetup *setup,
                    Error *error) {
    process->scratch = scratch_name(arena);
    Server server = {.setup = setup, .scratch = process->scratch};
    return child_fork(&process->child, serve, &server, -1, error);
}

bool compiler_ask(const CompilerProcess *process, Compiler compiler, const Text *serialized_unit) {
    return message_send(process->child.socket, &compiler, sizeof compiler) &&
           message_send(process->child.socket, serialized_unit->data, serialized_unit->length);
}

int compiler_stop(CompilerProcess *process) {
    if (!process->child.pid) return 0;
    int status = child_stop(&process->child);
    scratch_remove(process->scratch);
    return status;
}
