# make test-oldest                 builds for the oldest toolkit and C library that tune supports,
#                                  and runs the tests that depend on them
# make test-oldest OLD_CUDA=12.9   the same with another toolkit
.PHONY: test-oldest oldest-program

OLD_CUDA ?= 12.4
OLD_GLIBC := 2.28
OLD_TREE := build/cuda-$(OLD_CUDA)
OLD_TOOLKIT := $(CURDIR)/$(OLD_TREE)/toolkit
OLD_SYSROOT := $(OLD_TOOLKIT)/$(shell uname -m)-conda-linux-gnu/sysroot
OLD_PLATFORM := linux-$(patsubst x86_64,64,$(shell uname -m))
TOOLKIT_UNIT_TESTS := build/unit/test_cubin build/unit/test_compile_sources build/unit/test_precompiled

$(OLD_TREE)/ready: tools/fetch-toolkit.sh
	@rm -rf $(@D)
	@mkdir -p $(@D)
	@tools/fetch-toolkit.sh $(OLD_TOOLKIT) $(OLD_CUDA) sysroot_$(OLD_PLATFORM)=$(OLD_GLIBC)
	@touch $@

# The same Makefile, run in a folder of links. The system's cJSON may want a newer C library.
oldest-program: $(OLD_TREE)/ready build/cjson.ready
	@ln -sfrt $(OLD_TREE) Makefile .deps tuner tools kernels profiles
	$(MAKE) -C $(OLD_TREE) CUDA_HOME=$(OLD_TOOLKIT) \
	    CFLAGS='-O1 -Werror --sysroot=$(OLD_SYSROOT) -idirafter /usr/include' \
	    LDFLAGS='-B$(OLD_SYSROOT)/usr/lib64 -L$(OLD_SYSROOT)/usr/lib64 -L$(OLD_SYSROOT)/lib64 \
	        -Wl,--allow-shlib-undefined'

# The test programs find the toolkit at run time, so they need not be built again.
test-oldest: oldest-program $(TOOLKIT_UNIT_TESTS) build/tune-standin $(PYTHON_READY)
	! objdump -T $(OLD_TREE)/build/tune $(OLD_TREE)/build/libtune-inject.so \
	    | grep -o 'GLIBC_[0-9.]*' | { cat; echo GLIBC_$(OLD_GLIBC); } \
	    | sort -V | tail -n 1 | grep -vx GLIBC_$(OLD_GLIBC)
	for program in $(TOOLKIT_UNIT_TESTS); do CUDA_HOME=$(OLD_TOOLKIT) $$program || exit; done
	CUDA_HOME=$(OLD_TOOLKIT) TUNE_TEST_PROGRAM=$(OLD_TREE)/build/tune \
	    $(PYTHON) -m pytest -q -n auto -m 'toolkit and not gpu' tests
