#!/usr/bin/env -S dscope -s
/*
 * What a Ruby program asks of its interpreter, from its methods down to system calls.
 *
 *	dscope -s examples/ruby_calls.d -c 'ruby examples/anagrams.rb'
 */

#pragma D option quiet

/* Method probes work on any stock Ruby, with no change to the program. */
ruby$target:::method-entry,
ruby$target:::cmethod-entry
/basename(copyinstr(arg2)) == "anagrams.rb"/
{
	@methods[copyinstr(arg0), copyinstr(arg1)] = count();
}

/* Static probes that Ruby's authors placed in the interpreter. */
ruby$target:::array-create,
ruby$target:::hash-create,
ruby$target:::object-create,
ruby$target:::string-create
/basename(copyinstr(arg1)) == "anagrams.rb"/
{
	@objects[probename, arg2] = count();
}

ruby$target:::gc-mark-begin
{
	self->marking = timestamp;
}

ruby$target:::gc-mark-end
/self->marking/
{
	@marking = quantize((timestamp - self->marking) / 1000);
	self->marking = 0;
}

/* Any function of any library is a probe too, with no help from its authors. */
pid$target:libruby*:rb_ary_sort*:entry,
pid$target:libruby*:rb_ary_join:entry,
pid$target:libruby*:rb_str_cmp:entry,
pid$target:libc:malloc:entry,
pid$target:libc:free:entry
{
	@functions[probemod, probefunc] = count();
}

syscall:::return
/errno != 0/
{
	@failures[probefunc, errno] = count();
}

END
{
	trunc(@methods, 8);
	printf("\nThe methods that anagrams.rb called most\n");
	printa("  %-20s %-19s %@8d\n", @methods);
	printf("\nObjects that anagrams.rb created\n");
	printa("  %-20s line %-14d %@8d\n", @objects);
	printf("\nCalls of some C functions\n");
	printa("  %-24s %-15s %@8d\n", @functions);
	printf("\nSystem calls that failed\n");
	printa("  %-20s errno %-13d %@8d\n", @failures);
	printf("\nThe garbage collector's marking, in microseconds");
	printa(@marking);
}
