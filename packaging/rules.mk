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

.PHONY: install install-dkms install-kselftests deb check-packages
install: $(BUILD)/pmukit libraries ## the command, library and manual [PREFIX=DIR] [DESTDIR=DIR]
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
	$(Q)install -D -m 644 user/cli/pmukit.bash \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/pmukit'
	$(Q)rm -rf $(BUILD)/man $(BUILD)/pmukit.pc

DKMS_DIR = $(DESTDIR)/usr/src/pmukit-$(VERSION)

install-dkms: ## the module's source, where DKMS looks for it [DESTDIR=DIR]
	$(Q)mkdir -p '$(DKMS_DIR)'
	$(Q)find Kbuild kmod include/uapi include/wire \( -name Kbuild -o -name Makefile -o -name '*.[ch]' \) \
		! -name '*.mod.c' -exec cp --parents -t '$(DKMS_DIR)' {} +
	$(Q)sed 's/@VERSION@/$(VERSION)/' packaging/dkms.conf >'$(DKMS_DIR)/dkms.conf'

install-kselftests: host-tests guest-tests ## the tests, for run_kselftest.sh [INSTALL_PATH=DIR]
	$(Q)KSFT_DIR=$(KSFT_DIR) selftests/stage $(BUILD) '$(DESTDIR)$(INSTALL_PATH)' host guest \
		$(if $(filter arm64,$(HOST_ARCH)),arm)
	$(Q)$(call install_into,$(INSTALL_PATH)/pmukit/programs,755,$(PROGRAMS) $(EXAMPLES))

DEB_SOURCE := $(BUILD)/deb/pmukit-$(VERSION)

deb: ## packages of the command, the library, its headers and the module, in build/deb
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
