#define CAT(a, b) a##b
#define DEVICE __device__ inline
namespace shapes {
enum Mode { ROWS, COLUMNS = 2 };
template <class T, int N = (1 << 2)> struct alignas(16) Tile : Base<T> {
    Tile() : count{N} {}
    DEVICE T operator[](int i) const {
        return CAT(va, lues)[i];
    }
    void run(const tune_device *device) {
        k_config(device, count);
    }
    int count, values[N];
};
} // namespace shapes
using Row = shapes::Tile<float>;
extern "C" __global__ void k(Row row) {
    asm("call f;");
}
#ifdef TUNE_LAUNCH_1
auto plain() -> int {
    return k_launch(0, 1) + __LINE__;
}
#endif
