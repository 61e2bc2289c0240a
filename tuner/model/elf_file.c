#include "model/elf_file.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum { CUDA_MANAGED_FLAG = 0x04, CUDA_ENTRY_FLAG = 0x10 }; // in st_other
enum { FORMAT_SIZED = 4 };

static bool fits(size_t offset, size_t size, size_t total) {
    return offset <= total && size <= total - offset;
}

static const char *string_at(ElfSection table, size_t offset) {
    bool is_whole =
        table.bytes && offset < table.size && memchr(table.bytes + offset, 0, table.size - offset);
    return is_whole ? (const char *)table.bytes + offset : "";
}

static ElfSection section_at(const ElfFile *file, size_t index) {
    if (index >= file->header.e_shnum) return (ElfSection){.name = ""};
    Elf64_Shdr header;
    memcpy(&header, file->bytes + file->header.e_shoff + index * sizeof header, sizeof header);
    bool is_stored =
        header.sh_type != SHT_NOBITS && fits(header.sh_offset, header.sh_size, file->size);
    return (ElfSection){string_at(file->section_names, header.sh_name),
                        is_stored ? file->bytes + header.sh_offset : NULL, header.sh_size};
}

bool elf_open(const void *image, size_t size, ElfFile *file, Error *error) {
    *file = (ElfFile){.bytes = image, .size = size};
    if (size >= sizeof file->header) memcpy(&file->header, image, sizeof file->header);
    if (memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0 || file->header.e_machine != EM_CUDA ||
        !fits(file->header.e_shoff, file->header.e_shnum * sizeof(Elf64_Shdr), size))
        return FAIL(error, "the compiler's output is not a cubin");

    file->section_names = section_at(file, file->header.e_shstrndx);
    file->symbol_names = elf_section(file, ".strtab", "");
    file->symbols = elf_section(file, ".symtab", "");
    file->symbol_count = file->symbols.bytes ? file->symbols.size / sizeof(Elf64_Sym) : 0;
    return true;
}

ElfSection elf_section(const ElfFile *file, const char *prefix, const char *suffix) {
    for (size_t i = 0; i < file->header.e_shnum; i++) {
        ElfSection section = section_at(file, i);
        if (starts_with(section.name, prefix) && strcmp(section.name + strlen(prefix), suffix) == 0)
            return section;
    }
    return (ElfSection){0};
}

ElfSymbol elf_symbol(const ElfFile *file, size_t index) {
    Elf64_Sym symbol;
    memcpy(&symbol, file->symbols.bytes + index * sizeof symbol, sizeof symbol);
    int type = ELF64_ST_TYPE(symbol.st_info);
    return (ElfSymbol){
        .name = string_at(file->symbol_names, symbol.st_name),
        .is_variable = type == STT_OBJECT && symbol.st_shndx != SHN_UNDEF,
        .is_managed = symbol.st_other & CUDA_MANAGED_FLAG,
        .is_kernel = type == STT_FUNC && symbol.st_other & CUDA_ENTRY_FLAG,
        .section = section_at(file, symbol.st_shndx),
        .offset = symbol.st_value,
        .size = symbol.st_size,
    };
}

bool elf_symbol_is_nonzero(ElfSymbol variable) {
    ElfSection section = variable.section;
    for (size_t i = 0; section.bytes && i < variable.size && variable.offset + i < section.size;
         i++)
        if (section.bytes[variable.offset + i]) return true;
    return false;
}

// A format, a code and two bytes, which in the sized format count the bytes that follow.
bool elf_take_attribute(ElfSection *rest, ElfAttribute *attribute) {
    if (!rest->bytes || rest->size < 4) return false;
    const unsigned char *head = rest->bytes;
    size_t size = head[0] == FORMAT_SIZED ? head[2] | head[3] << 8 : 0;
    if (size > rest->size - 4) return false;
    *attribute = (ElfAttribute){head[1], head[2], .value = {.bytes = head + 4, .size = size}};
    memcpy(attribute->words, head + 4, MIN(size, sizeof attribute->words));
    rest->bytes += 4 + size;
    rest->size -= 4 + size;
    return true;
}
