// The sections and symbols of a cubin, which is an ELF file. Nothing is read out of bounds.
#pragma once

#include <elf.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *name;
    const unsigned char *bytes; // NULL if the section takes no room in the file
    size_t size;
} ElfSection;

typedef struct {
    const char *name;
    bool is_variable, is_managed, is_kernel;
    ElfSection section;
    size_t offset, size;
} ElfSymbol;

typedef struct {
    const unsigned char *bytes;
    size_t size;
    Elf64_Ehdr header;
    ElfSection section_names, symbol_names, symbols;
    size_t symbol_count;
} ElfFile;

bool elf_open(const void *image, size_t size, ElfFile *file, Error *error);

// The section whose name is `prefix` followed by `suffix`; an empty one with no name if none is.
ElfSection elf_section(const ElfFile *file, const char *prefix, const char *suffix);

ElfSymbol elf_symbol(const ElfFile *file, size_t index); // below symbol_count

bool elf_symbol_is_nonzero(ElfSymbol variable); // whether it starts with any byte other than 0

// The .nv.info sections are runs of attributes. `cuobjdump -elf` prints their codes as EIATTR_*.
enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_PARAMETER_BANK = 0x0a,
    ATTRIBUTE_EXTERNS = 0x0f,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_CLUSTER = 0x3d,
    ATTRIBUTE_LARGE_PARAMETER = 0x45,
};

typedef struct {
    int code, byte;
    ElfSection value;
    uint32_t words[3]; // the start of `value`, and then zeros
} ElfAttribute;

bool elf_take_attribute(ElfSection *rest, ElfAttribute *attribute); // false at the end
