# Exercises much of Perl and its XS modules, and prints only what is the same in every run.
use strict;
use warnings;
use threads;
use Compress::Zlib qw(compress uncompress);
use Digest::MD5 qw(md5_hex);
use Digest::SHA qw(hmac_sha256_hex);
use Encode qw(decode encode);
use List::Util qw(sum);
use POSIX qw(_exit strftime);
use Scalar::Util qw(weaken);
use Storable qw(dclone);

$| = 1;
my $text = join " ", map { sprintf "word%d %.3f", $_ * $_ % 977, $_ / 7 } 0 .. 2999;
my $destroyed = 0;

sub Node::DESTROY { $destroyed++ }

sub descend {
    my ($depth) = @_;
    die { depth => 0 } unless $depth;
    eval { descend($depth - 1) };
    die { depth => $@->{depth} + 1 };
}

my %parts = (
    exceptions => sub { sum map { eval { descend($_) }; $@->{depth} } 1 .. 40 },
    threads => sub {
        my @workers = map { threads->create(sub { sum map { $_ * $_[0] } 1 .. 3000 }, $_) } 1 .. 3;
        map { $_->join } @workers;
    },
    collection => sub {
        for (1 .. 3000) {
            my $node = bless {}, "Node";
            weaken($node->{cycle} = $node);
        }
        $destroyed;
    },
    expressions => sub {
        my $count = () = $text =~ /word(\d)\d*\1\b/g;
        ($count, substr $text =~ s/\d+\.(\d+)/$1 * 2/ger, -40);
    },
    cryptography => sub { (md5_hex($text), hmac_sha256_hex($text, "key"), crypt "secret", '$6$s$') },
    compression => sub { (length compress($text), uncompress(compress($text)) eq $text) },
    formats => sub {
        my $words = dclone [sort { length $a <=> length $b or $a cmp $b } split " ", $text];
        (decode("UTF-16LE", encode("UTF-16LE", $words->[-1])), unpack("H*", pack "w d>", 1e6, 0.1),
         strftime("%F", gmtime 1e9), eval "6 * 7");
    },
    processes => sub {
        my $received;
        local $SIG{USR1} = sub { $received = shift };
        kill USR1 => $$;
        open my $file, ">", "words" or die $!;
        print $file $text =~ tr/ /\n/r;
        close $file;
        waitpid fork || _exit(length($text) % 100), 0;
        ($received, $? >> 8, md5_hex(scalar `sort words`));
    },
);

print join(" ", $_, $parts{$_}->()), "\n" for sort keys %parts;
print "done\n";
