#include "trace/rehearsal.h"

#include "base/vec.h"
#include "provider/syscall.h"

typedef VEC(struct patch_site) site_list;

static void add_site(void *context, enum patch_site_kind kind, const struct patch_syscall *syscall,
                     bool is_probed)
{
	(void)is_probed;
	vec_push((site_list *)context, { .kind = kind, .address = syscall->address });
}

static void write_no_stub(void *context, const struct patch_place *place, struct buffer *pool)
{
	(void)context;
	(void)place;
	(void)pool;
}

void rehearse_plan(struct patch_module *code, const struct syscall_action *actions)
{
	site_list sites = { 0 };
	struct buffer pool = { 0 };
	syscall_visit_sites(code, actions, add_site, &sites);
	if (sites.count)
		patch_plan_destroy(patch_plan_create(code, sites.items, sites.count, &pool,
		                                     write_no_stub, NULL));
	buffer_deinit(&pool);
	vec_deinit(&sites);
}
