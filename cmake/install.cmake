# What `make install` and `make deb` deliver.

include(GNUInstallDirs)

add_custom_command(OUTPUT reprise.1 COMMAND reprise _manual > reprise.1 DEPENDS reprise)
add_custom_target(manual ALL DEPENDS reprise.1)

install(TARGETS reprise)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/reprise.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${SOURCES}/host/cli/completion.bash RENAME reprise
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${SOURCES}/host/cli/completion.zsh RENAME _reprise
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The name `rr` stays off the PATH, where it could hide or replace the real one. The link is relative, so
# that the tree can be moved.
set(private ${CMAKE_INSTALL_LIBEXECDIR}/reprise)
file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_LIBEXECDIR}/reprise ${CMAKE_INSTALL_FULL_BINDIR}/reprise)
file(CREATE_LINK ${target} ${GENERATED}/rr SYMBOLIC)
install(FILES ${GENERATED}/rr DESTINATION ${private})
