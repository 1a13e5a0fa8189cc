/* agghist draws plain values, aggpack squeezes histograms, and aggzoom fills the width. */
#pragma D option agghist
#pragma D option aggpack
#pragma D option aggzoom
#pragma D option aggsortkey

BEGIN
{
	@bars["a key of more than sixteen"] = sum(10);
	@bars["short"] = sum(5);
	@packed["read"] = quantize(1, 9);
	@packed["read"] = quantize(4, 5);
	@packed["read"] = quantize(16);
	@packed["write"] = quantize(64);
}
