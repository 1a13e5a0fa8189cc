#include <Zydis/Zydis.h>

#include "x86_64/engine/location.h"

bool usdt_is_site(const uint8_t *code, size_t size)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		       ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)) &&
	       instruction.mnemonic == ZYDIS_MNEMONIC_NOP;
}
