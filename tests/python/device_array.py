"""A device array with nothing but the array interface, for a card and for the stand-in."""

from ctypes import CDLL, RTLD_GLOBAL, byref, c_size_t, c_uint64, c_void_p

import numpy as np

from cudatune import driver

CDLL("libcuda.so.1", RTLD_GLOBAL)  # the stand-in's kernels call back into it
driver.call("cuCtxSetCurrent", driver.context_for(0))


class DeviceArray:
    def __init__(self, values):
        self.like, self.address = values, c_uint64()
        driver.call("cuMemAlloc_v2", byref(self.address), c_size_t(values.nbytes))
        driver.call("cuMemcpyHtoD_v2", self.address, values.tobytes(), c_size_t(values.nbytes))
        self.__cuda_array_interface__ = values.__array_interface__ | {
            "data": (self.address.value, False)
        }

    def get(self):
        values = np.empty_like(self.like)
        driver.call("cuCtxSynchronize")
        to = c_void_p(values.ctypes.data)
        driver.call("cuMemcpyDtoH_v2", to, self.address, c_size_t(values.nbytes))
        return values
