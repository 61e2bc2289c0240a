#include "model/data_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "model/element.h"

enum { MAX_HEADER_BYTES = 1 << 16 };

// What a .npy header says.
typedef struct {
    char byte_order, kind; // '<' and 'f' of "<f4"
    long bytes;
    bool is_column_major;
    size_t count;
} Array;

static const char *after_key(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at) return "";
    at += strlen(key);
    if (*at == '\'' || *at == '"') at++;
    return at + strspn(at, ": ");
}

static bool parse_shape(const char *at, Array *array) {
    if (*at++ != '(') return false;
    int long_axes = 0;
    array->count = 1;
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (*at < '0' || *at > '9') return false;
        char *end;
        size_t extent = strtoull(at, &end, 10);
        if (__builtin_mul_overflow(array->count, extent, &array->count) || array->count > INT64_MAX)
            return false;
        long_axes += extent > 1;
        at = end;
    }
    array->is_column_major &= long_axes > 1; // a vector is the same in either order
    return true;
}

static bool parse_header(const char *header, Array *array, Error *error) {
    const char *descr = after_key(header, "descr"), *order = after_key(header, "fortran_order");
    if (*descr == '[')
        return FAIL(error, "it holds a structured array; save an array of plain numbers");
    array->is_column_major = starts_with(order, "True");
    if ((*descr != '\'' && *descr != '"') || !descr[1] || !descr[2] ||
        !(array->is_column_major || starts_with(order, "False")) ||
        !parse_shape(after_key(header, "shape"), array))
        return FAIL(error, "its header is damaged; write it again with numpy.save");
    array->byte_order = descr[1];
    array->kind = descr[2];
    array->bytes = strtol(descr + 3, NULL, 10);
    if (array->bytes < 1 || array->bytes > 32 || !strchr("biufcV", array->kind))
        return FAIL(error, "it holds objects, text or dates; save an array of plain numbers");
    return true;
}

static bool read_header(FILE *file, Array *array, Error *error) {
    unsigned char start[8] = {0}, size[4] = {0};
    bool has_start = fread(start, sizeof start, 1, file) == 1;
    if (memcmp(start, "PK", 2) == 0)
        return FAIL(error, "it is a .npz or other archive; write one array with numpy.save");
    if (memcmp(start, "version ", 8) == 0)
        return FAIL(error, "it is a Git LFS pointer; run `git lfs pull`");
    if (!has_start || memcmp(start, "\x93NUMPY", 6) != 0)
        return FAIL(error, "it is not a .npy file; write it with numpy.save");
    if (start[6] < 1 || start[6] > 3)
        return FAIL(error, "it has .npy format %d, and only 1 to 3 are known", start[6]);

    bool is_whole = fread(size, start[6] == 1 ? 2 : 4, 1, file) == 1;
    size_t length = size[0] | size[1] << 8 | size[2] << 16 | (size_t)size[3] << 24;
    if (length > MAX_HEADER_BYTES)
        return FAIL(error, "its header is past the limit of %d KiB", MAX_HEADER_BYTES >> 10);
    char *header = allocate(length + 1, 1);
    bool ok = is_whole && fread(header, 1, length, file) == length
                  ? parse_header(header, array, error)
                  : FAIL(error, "it ends inside its header; write it again with numpy.save");
    free(header);
    return ok;
}

static Label dtype_label(char kind, long bytes) {
    if (kind == 'b') return label_format("bool");
    const char *stem = kind == 'i'   ? "int"
                       : kind == 'u' ? "uint"
                       : kind == 'f' ? "float"
                       : kind == 'c' ? "complex"
                                     : "void";
    return label_format("%s%ld", stem, 8 * bytes);
}

static char dtype_kind(Scalar scalar) {
    return scalar.kind == SCALAR_SIGNED ? 'i' : scalar.kind == SCALAR_UNSIGNED ? 'u' : 'f';
}

static bool is_float32(const Array *array) {
    return array->kind == 'f' && array->bytes == 4;
}

static bool numpy_lacks(Scalar scalar) {
    return scalar.kind == SCALAR_BFLOAT16 || (scalar.bytes == 1 && !scalar_is_integer(scalar));
}

// Such a type comes as float32, or as bits: ml_dtypes saves void or a float of that size, and a
// view of a PyTorch tensor gives integers.
static bool check_foreign_type(const Array *array, Type type, Error *error) {
    long bytes = type.scalar.bytes;
    bool is_half = array->kind == 'f' && array->bytes == 2;
    if (is_float32(array) || (array->bytes == bytes && array->kind != 'b' && !is_half)) return true;
    return FAIL(error,
                "it holds %s, but the spec says %s; save x.astype(numpy.float32), which is "
                "rounded on reading, or the bits as %s",
                dtype_label(array->kind, array->bytes).text, type.name,
                dtype_label('u', bytes).text);
}

static bool check_dtype(const Array *array, Type type, Error *error) {
    if (numpy_lacks(type.scalar)) return check_foreign_type(array, type, error);
    char kind = dtype_kind(type.scalar);
    long bytes = type.scalar.bytes;
    if (array->kind == kind && array->bytes == bytes) return true;
    if (array->kind == 'b' && array->bytes == 1 && bytes == 1) return true;
    if (array->kind == 'c' && kind == 'f' && array->bytes == 2 * bytes) return true;
    return FAIL(error, "it holds %s, but the spec says %s; save x.astype(numpy.%s)",
                dtype_label(array->kind, array->bytes).text, type.name,
                dtype_label(kind, bytes).text);
}

static bool check_array(const Array *array, Type type, size_t count, Error *error) {
    if (!check_dtype(array, type, error)) return false;
    if (array->byte_order == '>' && array->bytes > 1)
        return FAIL(error, "it is big-endian; save x.astype(x.dtype.newbyteorder('<'))");
    if (array->is_column_major)
        return FAIL(error, "it is in Fortran order; save numpy.ascontiguousarray(x), or x.T if "
                           "the kernel reads by columns");
    size_t wanted = count * type.lanes, per_element = array->kind == 'c' ? 2 : 1;
    if (wanted % per_element == 0 && array->count == wanted / per_element) return true;
    return FAIL(error, "it holds %s %snumbers, but at this size the spec needs %s%s",
                label_count((int64_t)array->count).text, array->kind == 'c' ? "complex " : "",
                label_count((int64_t)wanted).text,
                type.lanes > 1 ? label_format(" (%d for each %s)", type.lanes, type.name).text
                               : "");
}

// To the nearest, and to even on a tie, as the GPU rounds. CUDA's conversions to fp8 saturate.
static uint64_t round_float32(Scalar scalar, uint32_t bits) {
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    if (scalar.kind == SCALAR_BFLOAT16)
        return is_nan ? (bits >> 16) | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    double magnitude = fabs(element_value((Scalar){SCALAR_FLOAT, 4}, bits));
    double largest = scalar.kind == SCALAR_FP8_E4M3 ? 448 : 57344;
    return bits >> 31 << 7 | element_from_real(scalar, is_nan ? NAN : fmin(magnitude, largest));
}

static bool read_rounded(FILE *file, Scalar scalar, size_t count, void *data) {
    uint32_t chunk[4096];
    for (size_t done = 0; done < count;) {
        size_t step = count - done < LENGTH(chunk) ? count - done : LENGTH(chunk);
        if (fread(chunk, sizeof *chunk, step, file) != step) return false;
        for (size_t i = 0; i < step; i++)
            element_store(scalar, data, done++, round_float32(scalar, chunk[i]));
    }
    return true;
}

static bool read_npy(FILE *file, Type type, size_t count, void *data, Error *error) {
    Array array;
    if (!read_header(file, &array, error) || !check_array(&array, type, count, error)) return false;
    size_t scalars = count * type.lanes;
    bool is_whole = numpy_lacks(type.scalar) && is_float32(&array)
                        ? read_rounded(file, type.scalar, scalars, data)
                        : fread(data, type.scalar.bytes, scalars, file) == scalars;
    return is_whole || FAIL(error, "it ends before its data does; write it again with numpy.save");
}

bool data_stream_read(FILE *file, Type type, size_t count, void *data, Error *error) {
    bool ok = read_npy(file, type, count, data, error);
    return ferror(file) ? FAIL(error, "%s", strerror(errno)) : ok;
}

bool data_file_read(const char *path, Type type, size_t count, void *data, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return FAIL(error, "%s: %s", path, strerror(errno));
    bool ok = data_stream_read(file, type, count, data, error);
    fclose(file);
    return ok || FAIL_WITHIN(error, "%s", path);
}

const void *raw_file_map(Arena *arena, const char *path, Type type, size_t count, Error *error) {
    size_t wanted = count * type.lanes * type.scalar.bytes, bytes;
    const void *elements = file_map(arena, path, &bytes, error);
    if (!elements || bytes == wanted) return elements;
    error_set(error, ERROR_INPUT, "%s: it is %s than the %s bytes that %s elements of %s take",
              path, bytes < wanted ? "shorter" : "longer", label_count((int64_t)wanted).text,
              label_count((int64_t)count).text, type.name);
    return NULL;
}
