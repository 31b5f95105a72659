# make && make install [PREFIX=/usr/local] [DESTDIR=...]
PREFIX ?= /usr/local
BUILT ?= $(or $(CARGO_TARGET_DIR),../../target)/release
SHARED := $(if $(filter Darwin,$(shell uname)),dylib,so)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../../Cargo.toml)
ROOT := $(DESTDIR)$(PREFIX)

.PHONY: build install header

build:
	cargo build --locked --release -p postroad-c

install:
	install -d "$(ROOT)/include" "$(ROOT)/lib/pkgconfig"
	install -m 644 include/postroad.h "$(ROOT)/include/"
	install -m 644 "$(BUILT)/libpostroad_c.a" "$(ROOT)/lib/libpostroad.a"
	install -m 755 "$(BUILT)/libpostroad_c.$(SHARED)" "$(ROOT)/lib/libpostroad.$(SHARED)"
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' postroad.pc.in > "$(ROOT)/lib/pkgconfig/postroad.pc"

header:
	cbindgen --quiet --config cbindgen.toml --output include/postroad.h src/lib.rs
