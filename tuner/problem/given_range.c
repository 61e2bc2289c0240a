#include "problem/given_range.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "model/element.h"

enum { STRETCHES = 16, STRETCH_LENGTH = 64 };

typedef struct {
    double count, mean, squares; // those are of the distances from the mean
    double least, most;
    bool has_fraction;
} DataSample;

static void add_value(DataSample *sample, double value) {
    double distance = value - sample->mean;
    sample->mean += distance / ++sample->count;
    sample->squares += distance * (value - sample->mean);
    sample->least = fmin(sample->least, value);
    sample->most = fmax(sample->most, value);
    sample->has_fraction |= value != floor(value);
}

static DataSample take_sample(int file, Scalar scalar) {
    DataSample sample = {.least = INFINITY, .most = -INFINITY};
    off_t count = lseek(file, 0, SEEK_END) / scalar.bytes;
    for (off_t at = 0; at < count; at += MAX(count / STRETCHES, STRETCH_LENGTH)) {
        uint64_t stretch[STRETCH_LENGTH];
        ssize_t bytes =
            pread(file, stretch, (size_t)STRETCH_LENGTH * scalar.bytes, at * scalar.bytes);
        for (ssize_t i = 0; i < bytes / scalar.bytes; i++)
            add_value(&sample, element_value(scalar, element_load(scalar, stretch, i)));
    }
    return sample;
}

bool given_range(const char *path, Scalar scalar, RandomRange *range) {
    int file = scalar_is_integer(scalar) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    DataSample sample = take_sample(file, scalar);
    close(file);
    double reach = sqrt(3 * sample.squares / sample.count);
    if (!sample.has_fraction || !(reach > 0 && isfinite(reach))) return false;
    *range = (RandomRange){.low = fmax(sample.mean - reach, sample.least),
                           .high = fmin(sample.mean + reach, sample.most)};
    return true;
}
