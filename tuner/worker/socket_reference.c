#include "worker/socket_reference.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BUFFER_ALIGNMENT = 256 };

static bool send_file(int server, int file) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"?", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    return sendmsg(server, &message, MSG_NOSIGNAL) == 1;
}

static bool ask(const char *path, int file, Error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return FAIL(error, "the reference's socket, %s, has too long a path", path);
    memcpy(address.sun_path, path, strlen(path));
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (connect(server, (struct sockaddr *)&address, sizeof address) == 0 &&
               send_file(server, file)) ||
              FAIL(error, "the reference's socket, %s: %s", path, strerror(errno));
    ok = ok && (TEMP_FAILURE_RETRY(read(server, &(char){0}, 1)) == 1 ||
                FAIL(error, "the reference at %s gave no answer", path));
    close(server);
    return ok;
}

// It is kept, since making its pages takes longer than filling them.
static struct {
    int file;
    char *bytes;
    size_t size;
} copy;

static bool make_room(size_t size, Error *error) {
    if (size <= copy.size) return true;
    if (copy.size) munmap(copy.bytes, copy.size);
    if (copy.file) close(copy.file);
    copy.file = memfd_create("buffers", MFD_CLOEXEC);
    copy.bytes =
        ftruncate(copy.file, (off_t)size) == 0
            ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, copy.file, 0)
            : MAP_FAILED;
    copy.size = copy.bytes == MAP_FAILED ? 0 : size;
    return copy.size ||
           FAIL(error, "the buffers cannot be copied for the reference: %s", strerror(errno));
}

bool socket_reference_run(DeviceMemory *memory, const char *path, Error *error) {
    Card *card = memory->card;
    size_t offsets[MAX_REGIONS], size = 0;
    FOR_EACH_BUFFER(buffer, memory) {
        offsets[buffer->index] = size;
        size += roundup(buffer->bytes, BUFFER_ALIGNMENT);
    }
    if (!make_room(size, error)) return false;
    FOR_EACH_BUFFER(buffer, memory) {
        card_download(card, copy.bytes + offsets[buffer->index], buffer->data, buffer->bytes);
    }
    if (card->failure || !ask(path, copy.file, error)) return false;
    FOR_EACH_BUFFER(buffer, memory) {
        if (region_is_compared(buffer->region))
            card_upload(card, buffer->data, copy.bytes + offsets[buffer->index], buffer->bytes);
    }
    return true;
}
