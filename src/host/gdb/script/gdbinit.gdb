# Reprise's commands for gdb. They need a gdb with Python.
python
@reprise_commands.py@
end

define hook-print
python Reprise.forget_calls()
end
define hookpost-print
python Reprise.forget_calls()
end
define hookpost-call
python Reprise.forget_calls()
end
define hook-next
python Reprise.tell_lines(numbered=True)
end
define hook-reverse-next
python Reprise.tell_lines()
end

# Some editors read no further than this.
define hook-run
python Reprise.before_run()
end
define hookpost-run
python Reprise.after_run()
end
define hook-start
python Reprise.before_run()
end
define hookpost-start
python Reprise.after_run()
continue
end
define hook-starti
python Reprise.before_run()
end
define hookpost-starti
python Reprise.after_run()
continue
end
define hook-quit
set confirm off
end
