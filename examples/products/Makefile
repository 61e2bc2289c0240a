# make [TUNE=program] [CONFIGS=folder] [CUDA_HOME=folder], then build/products

TUNE ?= $(firstword $(wildcard ../../build/tune) tune)
CONFIGS ?= ../../configs
BUILD ?= build
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword \
    $(realpath $(shell command -v nvcc)) $(wildcard ../../.deps/cuda/bin/nvcc) /usr/local/cuda/bin/nvcc))
CUDA := $(firstword $(wildcard $(CUDA_HOME)/targets/$(shell uname -m)-linux) $(CUDA_HOME))
CFLAGS ?= -O2 -Wall -Wextra -pedantic

$(BUILD)/products: products.c $(BUILD)/tuned.h
	$(CC) -std=c99 $(CFLAGS) -I$(BUILD) -isystem $(CUDA)/include $< \
	    -L$(CUDA)/lib64 -L$(CUDA)/lib -lcudart_static -ldl -lpthread -lrt -lm -o $@

$(BUILD)/tuned.h:
	"$(TUNE)" header matmul sgemm --embed --configs "$(CONFIGS)" -o $@ --depfile $@.d

-include $(BUILD)/tuned.h.d

# make gemv tunes a range of sizes on this machine's GPU, once, and builds build/gemv.
GEMV_CONFIGS ?= $(BUILD)/configs
GEMV_SIZES ?= 64..4096x64..4096

.PHONY: gemv
gemv: $(BUILD)/gemv

$(BUILD)/gemv: gemv.cu $(BUILD)/gemv_tuned.h
	$(CUDA_HOME)/bin/nvcc -O2 -I$(BUILD) $< -L$(CUDA)/lib64 -L$(CUDA)/lib -o $@

$(BUILD)/gemv_tuned.h: $(GEMV_CONFIGS)/gemv.json
	"$(TUNE)" header gemv.json --configs "$(GEMV_CONFIGS)" -o $@ --depfile $@.d

$(GEMV_CONFIGS)/gemv.json:
	"$(TUNE)" gemv.json --size $(GEMV_SIZES) --configs "$(GEMV_CONFIGS)" --results $(BUILD)/results

-include $(BUILD)/gemv_tuned.h.d
