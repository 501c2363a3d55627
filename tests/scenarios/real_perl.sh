# shellcheck shell=bash
# Randomised hash order, a forked child, a loaded extension, and a signal that ends a loop.

cat >script.pl <<'END'
use strict;
use POSIX ();
$| = 1;
my %letters = map { $_ => rand } 'a' .. 'z';
print "order ", keys %letters, "\n";

my $child = open(my $from_child, '-|') // die "fork: $!";
if (!$child) { print POSIX::getpid(); exit 0 }
print "child ", (<$from_child> == $child ? "matches" : "differs"), "\n";
close $from_child;

my ($rang, $laps) = (0, 0);
$SIG{ALRM} = sub { $rang = 1 };
my $parent = $$;
if (!fork) { select undef, undef, undef, 0.02; kill ALRM => $parent; exit 0 }
$laps++ until $rang;
wait;
print "$laps laps\n";
END

round_trip exit=0 perl script.pl
expect_line record '^order [a-z]{26}$'
expect_line record '^child matches$'
expect_line record '^[0-9]+ laps$'
