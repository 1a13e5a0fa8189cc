/* Finds the JVM's flags through the tables in which it describes itself to debuggers. They are
 * exported, so no offset is assumed and a stripped build will do. */
#include "adapter/java/flags.h"
#include "adapter/guest/guest.h"

IMPORTED const char *gHotSpotVMStructs, *gHotSpotVMTypes;
IMPORTED uint64_t gHotSpotVMStructEntryArrayStride, gHotSpotVMStructEntryTypeNameOffset,
	gHotSpotVMStructEntryFieldNameOffset, gHotSpotVMStructEntryOffsetOffset,
	gHotSpotVMStructEntryAddressOffset;
IMPORTED uint64_t gHotSpotVMTypeEntryArrayStride, gHotSpotVMTypeEntryTypeNameOffset,
	gHotSpotVMTypeEntrySizeOffset;

FOR_TRACER uint32_t wanted_flags;
FOR_TRACER void set_flags(struct hooked_call *call);
FOR_TRACER int64_t flags_that_are_on(uint64_t unused);

static void *pointer_at(const char *record, uint64_t offset)
{
	return *(void *const *)(record + offset);
}

static uint64_t number_at(const char *record, uint64_t offset)
{
	return *(const uint64_t *)(record + offset);
}

static bool is_named(const char *record, uint64_t offset, const char *name)
{
	const char *text = pointer_at(record, offset);
	for (; text && *text == *name; text++, name++)
		if (!*name)
			return true;
	return false;
}

/* Each table ends with an entry that names no type. */
static const char *find_flag_field(const char *name)
{
	for (const char *entry = gHotSpotVMStructs;
	     entry && pointer_at(entry, gHotSpotVMStructEntryTypeNameOffset);
	     entry += gHotSpotVMStructEntryArrayStride)
		if (is_named(entry, gHotSpotVMStructEntryTypeNameOffset, "JVMFlag") &&
		    is_named(entry, gHotSpotVMStructEntryFieldNameOffset, name))
			return entry;
	return NULL;
}

static uint64_t size_of_flag(void)
{
	for (const char *entry = gHotSpotVMTypes;
	     entry && pointer_at(entry, gHotSpotVMTypeEntryTypeNameOffset);
	     entry += gHotSpotVMTypeEntryArrayStride)
		if (is_named(entry, gHotSpotVMTypeEntryTypeNameOffset, "JVMFlag"))
			return number_at(entry, gHotSpotVMTypeEntrySizeOffset);
	return 0;
}

static bool *find_flag(const char *name)
{
	const char *table_field = find_flag_field("flags"),
		   *count_field = find_flag_field("numFlags");
	const char *name_field = find_flag_field("_name"), *value_field = find_flag_field("_addr");
	uint64_t size = size_of_flag();
	if (!table_field || !count_field || !name_field || !value_field || !size)
		return NULL;
	const char *flag =
		pointer_at(pointer_at(table_field, gHotSpotVMStructEntryAddressOffset), 0);
	uint64_t count = number_at(pointer_at(count_field, gHotSpotVMStructEntryAddressOffset), 0);
	for (; count; count--, flag += size)
		if (is_named(flag, number_at(name_field, gHotSpotVMStructEntryOffsetOffset), name))
			return pointer_at(
				flag, number_at(value_field, gHotSpotVMStructEntryOffsetOffset));
	return NULL;
}

static void set_flag(const char *name, bool value)
{
	bool *flag = find_flag(name);
	if (flag)
		*flag = value;
}

/* At the entry of JNI_CreateJavaVM: the tables are filled, and no code has been generated. */
void set_flags(struct hooked_call *call)
{
	(void)call;
	for (unsigned i = 0; i < FLAG_COUNT; i++)
		if (wanted_flags >> i & 1)
			set_flag(flag_names[i], true);
	if (wanted_flags & WITHOUT_INLINING)
		set_flag("Inline", false);
}

int64_t flags_that_are_on(uint64_t unused)
{
	(void)unused;
	uint32_t found = FLAGS_WERE_READ;
	for (unsigned i = 0; i < FLAG_COUNT; i++) {
		const bool *flag = find_flag(flag_names[i]);
		found |= (uint32_t)(flag && *flag) << i;
	}
	return found;
}
