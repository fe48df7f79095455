# Hashes, regular expressions and sorting, on the text that it is given.
use strict;
my (%words, $numbers);
my @lines = <>;
for my $round (1 .. 4) {
    for (@lines) {
        $words{lc $1}++ while /([A-Za-z_]\w*)/g;
        (my $copy = $_) =~ s/(\d+)/$numbers += length $1/ge;
    }
}
print "$_ $words{$_}\n" for sort { $words{$b} <=> $words{$a} or $a cmp $b } keys %words;
