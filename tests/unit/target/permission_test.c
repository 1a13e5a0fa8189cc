#include <errno.h>
#include <string.h>

#include "target/permission.h"
#include "unit.h"

static const struct permission_facts own = { .own_user = 1000,
	                                     .users = { 1000, 1000, 1000 },
	                                     .own_group = 100,
	                                     .groups = { 100, 100, 100 },
	                                     .is_dumpable = true };

static void assert_says(const struct permission_facts *facts, int failure, const char *cause,
                        const char *cure)
{
	struct error err;
	assert_int_equal(permission_diagnose(facts, failure, &err), -1);
	if (!strstr(err.message, cause) || !strstr(err.message, cure))
		fail_msg("'%s' lacks '%s' or '%s'", err.message, cause, cure);
}

static void each_yama_scope_has_its_cure(void **state)
{
	struct permission_facts facts = own;
	facts.yama_scope = 1;
	assert_says(&facts, EACCES, "ptrace_scope is 1", "with -c");
	facts.yama_scope = 2;
	assert_says(&facts, EPERM, "ptrace_scope is 2", "as root");
	facts.yama_scope = 3;
	assert_says(&facts, EPERM, "ptrace_scope is 3", "reboot");
}

static void only_scope_3_stops_root(void **state)
{
	struct error err;
	for (int scope = 0; scope <= 3; scope++) {
		assert_int_equal(permission_check_yama(scope, true, &err), scope == 3 ? -1 : 0);
		assert_int_equal(permission_check_yama(scope, false, &err), scope ? -1 : 0);
	}
}

static void yama_is_not_blamed_where_its_cure_would_not_help(void **state)
{
	struct permission_facts facts = own;
	facts.yama_scope = 1;
	facts.users[0] = facts.users[1] = facts.users[2] = 0;
	assert_says(&facts, EACCES, "another user, root", "as that user");
	facts.yama_scope = 3;
	assert_says(&facts, EACCES, "ptrace_scope is 3", "reboot");
}

static void saved_ids_count(void **state)
{
	struct permission_facts facts = own;
	facts.groups[2] = 5;
	assert_says(&facts, EACCES, "setgid", "as root");
	facts.users[2] = 0;
	assert_says(&facts, EACCES, "setuid", "as root");
}

static void another_primary_group(void **state)
{
	struct permission_facts facts = own;
	facts.own_group = 101;
	assert_says(&facts, EACCES, "gid 100", "in that group");
}

static void a_filter_is_blamed_only_for_what_it_can_deny(void **state)
{
	struct permission_facts facts = own;
	facts.is_filtered = true;
	assert_says(&facts, EPERM, "seccomp", "SYS_PTRACE");
	assert_says(&facts, EACCES, "AppArmor", "audit log");
}

UNIT_TESTS(cmocka_unit_test(each_yama_scope_has_its_cure),
           cmocka_unit_test(only_scope_3_stops_root),
           cmocka_unit_test(yama_is_not_blamed_where_its_cure_would_not_help),
           cmocka_unit_test(saved_ids_count), cmocka_unit_test(another_primary_group),
           cmocka_unit_test(a_filter_is_blamed_only_for_what_it_can_deny))
