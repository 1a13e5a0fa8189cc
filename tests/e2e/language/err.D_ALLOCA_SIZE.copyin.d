#pragma D option scratchsize=64
BEGIN { copyin(arg0, 65); }
