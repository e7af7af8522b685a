# The .deb, which scripts/package makes: the server, and what makes it a service on Debian.

set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)
install(FILES ${debian}/lockstep.service DESTINATION lib/systemd/system COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${debian}/default DESTINATION /etc/default RENAME lockstep COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${lockstep_notices} DESTINATION ${lockstep_doc_dir} RENAME copyright COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL server debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)

set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "application server whose objects, rules and permissions are data")
set(CPACK_PACKAGE_DESCRIPTION "Lockstep speaks ObjectStack's HTTP API and runs its compiled apps, as one
program on a SQLite file or as many replicas on PostgreSQL. The web console is
part of the program.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the symbols do not show: data files, and the SQL that SQLite must know.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, libsqlite3-0 (>= 3.38), tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nginx, postgresql")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
