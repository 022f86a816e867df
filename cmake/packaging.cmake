# What `cmake --install` installs, and what `cpack` packs: a tarball and a .deb.

include(GNUInstallDirs)
install(TARGETS etcd-entrypoint)
