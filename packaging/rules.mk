# SPDX-License-Identifier: MIT
# Installing, and Debian packages.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
INSTALL_PATH ?= $(PREFIX)/libexec/pmukit/kselftest

# install_into DIRECTORY,MODE,FILES
install_into = install -D -m $(2) -t '$(DESTDIR)$(1)' $(3)

# Outside /usr the loader may not look, so programs that use pkg-config's flags carry the path.
RPATH = $(if $(filter /usr,$(PREFIX)),, -Wl$(comma)-rpath$(comma)$${libdir})

.PHONY: install install-dkms install-vm install-kselftests deb check-packages
install: $(BUILD)/pmukit libraries install-vm ## the commands, library and manual [PREFIX=DIR] [DESTDIR=DIR]
	$(Q)packaging/manpages $(BUILD)/pmukit $(BUILD)/man
	$(Q)sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; s|@RPATH@|$(RPATH)|' \
		-e 's|@LIBS@|$(LIB_LDLIBS) $(STATIC_LDLIBS)|' packaging/pmukit.pc.in >$(BUILD)/pmukit.pc
	$(Q)$(call install_into,$(BINDIR),755,$(BUILD)/pmukit)
	$(Q)$(call install_into,$(LIBDIR),644,$(BUILD)/$(SONAME) $(BUILD)/libpmukit.a)
	$(Q)ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libpmukit.so'
	$(Q)$(call install_into,$(LIBDIR)/pkgconfig,644,$(BUILD)/pmukit.pc)
	$(Q)$(call install_into,$(INCLUDEDIR)/pmukit,644,include/pmukit/*.h)
	$(Q)$(call install_into,$(DATADIR)/man/man1,644,$(BUILD)/man/*.1)
	$(Q)$(call install_into,$(DATADIR)/man/man3,644,packaging/libpmukit.3)
	$(Q)$(call install_into,$(DATADIR)/doc/pmukit,644,README.md)
	$(Q)$(call install_into,$(DATADIR)/doc/pmukit/docs,644,docs/*.*)
	$(Q)$(call install_into,$(DATADIR)/doc/pmukit/examples,644,user/examples/*.c)
	$(Q)$(call install_into,$(DATADIR)/pmukit-fleet,644,user/fleet/*.sql user/fleet/*.py)
	$(Q)install -D -m 644 user/cli/pmukit.bash \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/pmukit'
	$(Q)rm -rf $(BUILD)/man $(BUILD)/pmukit.pc

DKMS_DIR = $(DESTDIR)/usr/src/pmukit-$(VERSION)

install-dkms: ## the module's source, where DKMS looks for it [DESTDIR=DIR]
	$(Q)mkdir -p '$(DKMS_DIR)'
	$(Q)find Kbuild kmod include/uapi include/wire \( -name Kbuild -o -name Makefile -o -name '*.[ch]' \) \
		! -name '*.mod.c' -exec cp --parents -t '$(DKMS_DIR)' {} +
	$(Q)sed 's/@VERSION@/$(VERSION)/' packaging/dkms.conf >'$(DKMS_DIR)/dkms.conf'

# The runner builds the guests' pmukit and module from these sources, in the user's cache.
VM_SOURCES = Makefile Kbuild $(shell find kmod include user selftests/vm -type f \
	! -name '*.o' ! -name '*.mod.c' ! -name '.*' | LC_ALL=C sort) \
	selftests/rules.mk selftests/programs/hold-perf-hooks.c
VM_DIR = $(DATADIR)/pmukit/source

install-vm: ## pmukit-vm, which runs a command in a guest [PREFIX=DIR] [DESTDIR=DIR]
	$(Q)rm -rf '$(DESTDIR)$(VM_DIR)' && mkdir -p '$(DESTDIR)$(VM_DIR)' '$(DESTDIR)$(BINDIR)'
	$(Q)cp --parents -t '$(DESTDIR)$(VM_DIR)' $(VM_SOURCES)
	$(Q)cat $(VM_SOURCES) | sha256sum | head -c 12 >'$(DESTDIR)$(VM_DIR)/checksum'
	$(Q)chmod -R a+rX '$(DESTDIR)$(DATADIR)/pmukit'
	$(Q)ln -sfr '$(DESTDIR)$(VM_DIR)/selftests/vm/run' '$(DESTDIR)$(BINDIR)/pmukit-vm'

COLLECTIONS ?= host perf_core guest $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm)
KSELFTESTS = $(abspath $(DESTDIR)$(INSTALL_PATH))

# collection_make NAME: the kernel's lib.mk builds and installs the collections that need the module.
collection_make = env -u MAKEFLAGS make -s -j$$(nproc) -C selftests/$(1) STATIC=$(STATIC) \
	BUILD=$(abspath $(BUILD)) KSFT_DIR=$(abspath $(KSFT_DIR)) COLLECTION=pmukit/$(1) \
	INSTALL_PATH='$(KSELFTESTS)'/pmukit/$(1) USERLDFLAGS=$(if $(STATIC),-static)

install-kselftests: ## the tests, for run_kselftest.sh [INSTALL_PATH=DIR] [COLLECTIONS='perf_core guest']
	$(Q)selftests/vm/need rsync
	$(Q)$(if $(filter-out perf_core,$(COLLECTIONS)),$(MAKE) programs examples $(GUEST_TEST_OBJECTS) \
		$(if $(filter host,$(COLLECTIONS)),host-tests))
	$(Q)KSFT_DIR=$(KSFT_DIR) selftests/stage $(BUILD) '$(KSELFTESTS)' $(filter host,$(COLLECTIONS))
	$(Q)for name in $(filter-out host,$(COLLECTIONS)); do \
		$(call collection_make,$$name) install && \
		$(call collection_make,$$name) emit_tests >>'$(KSELFTESTS)/kselftest-list.txt' || exit; \
	done
	$(Q)$(if $(filter-out perf_core,$(COLLECTIONS)),install -D -t '$(KSELFTESTS)/pmukit/programs' \
		$(BUILD)/pmukit $(PROGRAMS) $(EXAMPLES))

DEB_SOURCE := $(BUILD)/deb/pmukit-$(VERSION)

deb: ## packages of the command, the library, its headers, the module and the runner, in build/deb
	$(Q)selftests/vm/need $(BUILD_PACKAGES) build-essential debhelper dh-dkms
	$(Q)rm -rf $(BUILD)/deb && mkdir -p $(DEB_SOURCE)
	$(Q)cp -r Kbuild Makefile README.md LICENSES docs dts include kmod packaging selftests user \
		packaging/debian $(DEB_SOURCE)
	$(Q)cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage -b -us -uc
	$(Q)rm -rf $(DEB_SOURCE)
	@ls $(BUILD)/deb/*.deb

check-packages: deb deps-guest ## as root: try the packages in a fresh root, and their module in a guest
	$(Q)selftests/vm/need mmdebstrap
	$(Q)packaging/check $(BUILD)/deb
