# make install    under $(DESTDIR)$(PREFIX); the installed tree can be moved as a whole
# make uninstall
# make dist       build/tune-VERSION.tar.gz, the source
# make deb        build/tune_VERSION_ARCH.deb
.PHONY: install uninstall dist deb install-test-programs

PREFIX ?= /usr/local
TARBALL ?= build/tune-$(VERSION).tar.gz
TO = $(DESTDIR)$(PREFIX)

SHIPPED_FOLDERS := $(wildcard kernels profiles schema results/recorded)
DISTRIBUTED := $(SHIPPED_FOLDERS) $(wildcard Makefile README.md LICENSE pyproject.toml .ci \
    .clang-format .clang-tidy .gitattributes .gitignore configs docs examples tests tools tuner)
# Recursive, because cJSON may only arrive during this run of make.
FETCHED_CJSON = $(shell ls .deps/lib/libcjson.so.1 2>/dev/null)
FETCHED_SANITIZER = $(shell ls .deps/lib/libsanitizer-public.so 2>/dev/null)

install: all
	install -D -m 755 build/tune "$(TO)/bin/tune"
	install -D -m 644 -t "$(TO)/lib/tune" build/libtune-inject.so
	for folder in $(SHIPPED_FOLDERS); do \
	    install -D -m 644 -t "$(TO)/share/tune/$$folder" $$folder/*.* || exit; \
	done
	install -D -m 644 -t "$(TO)/share/doc/tune" $(wildcard README.md docs/*.md)
	install -d "$(TO)/share/man/man1"
	umask 022 && tools/package/man-page.sh build/tune >"$(TO)/share/man/man1/tune.1"
	install -D -m 644 tools/package/completion.bash "$(TO)/share/bash-completion/completions/tune"
	install -D -m 644 -t "$(TO)/lib/cmake/tune" tools/package/tuneConfig.cmake
	umask 022 && sed 's/@VERSION@/$(VERSION)/' tools/package/tuneConfigVersion.cmake.in \
	    >"$(TO)/lib/cmake/tune/tuneConfigVersion.cmake"
	$(if $(FETCHED_CJSON),install -D -m 644 -t "$(TO)/lib/tune" $(FETCHED_CJSON))
	$(if $(FETCHED_SANITIZER),install -D -m 644 -t "$(TO)/lib/tune" $(FETCHED_SANITIZER))
	$(if $(findstring $(CURDIR)/,$(CUDA_HOME)),cp -a "$(CUDA_HOME)/." "$(TO)/share/tune/cuda")

uninstall:
	cd "$(TO)" && rm -rf bin/tune lib/tune lib/cmake/tune share/tune share/doc/tune \
	    share/man/man1/tune.1 share/bash-completion/completions/tune

dist:
	@mkdir -p build
	tar -czf "$(TARBALL)" --transform 's,^,tune-$(VERSION)/,S' --sort=name \
	    --owner=0 --group=0 --numeric-owner --exclude=build --exclude=__pycache__ $(DISTRIBUTED)

deb: all
	rm -rf build/deb
	umask 022 && $(MAKE) install DESTDIR=build/deb PREFIX=/usr
	tools/package/deb.sh build/deb $(VERSION) build

test-e2e: | install-test-programs
install-test-programs:
	@tools/need-programs.sh cmake g++ git dpkg-deb:dpkg groff:groff-base
