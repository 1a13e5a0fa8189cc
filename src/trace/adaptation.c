#include "trace/adaptation.h"

#include <string.h>

/* With no name, any probe of the provider. */
static bool names_probe(const struct probe_description *pattern, const char *provider, pid_t pid,
                        const char *name)
{
	return (!name || probe_name_matches(pattern->name, name)) &&
	       provider_matches(pattern->provider, provider, pid);
}

/* One such as ::malloc: is no reason to list a provider's unknown probes. */
static bool may_mean_any_probe(const struct probe_description *pattern)
{
	return *pattern->provider || !(*pattern->function || *pattern->name);
}

static bool wants(const struct host *host, const char *name)
{
	const struct matcher *matcher = host->context;
	const char *provider = host->module->adaptation.adapter->supply.provider;
	vec_for_each(description, &matcher->session->script.descriptions) {
		const struct probe_description *pattern = description->pattern;
		if ((name || may_mean_any_probe(pattern)) &&
		    names_probe(pattern, provider, host->pid, name) &&
		    provider_module_matches(pattern->module, host->module))
			return true;
	}
	return false;
}

static void notice(const struct host *host, const char *text)
{
	matcher_notice(host->context, text);
}

static struct host host_of(struct matcher *matcher, pid_t pid, const struct module *module)
{
	return (struct host){
		.module = module, .pid = pid, .context = matcher, .wants = wants, .notice = notice
	};
}

static bool is_wanted(const struct host *host, const struct adapter *adapter)
{
	if (adapter->supply.own_provider)
		return host->wants(host, NULL);
	for (const struct adapter_probe *probe = adapter->probes; probe->name; probe++)
		if (host->wants(host, probe->name))
			return true;
	return false;
}

static bool suits(const struct host *host, const struct adapter *adapter)
{
	struct error err;
	if (!is_wanted(host, adapter) || !adapter->recognises(host_image(host)))
		return false;
	if (!adapter->check || adapter->check(host, &err) == 0)
		return true;
	char *text = xasprintf("%s has only its own %s probes, if any: %s", host->module->name,
	                       adapter->supply.provider, err.message);
	notice(host, text);
	free(text);
	return false;
}

bool adaptation_choose(struct matcher *matcher, pid_t pid, struct module *module)
{
	const struct host host = host_of(matcher, pid, module);
	struct adaptation *adaptation = &module->adaptation;
	if (matcher->session->script.options.adapters == ADAPTERS_OFF)
		return false;
	for (size_t i = 0; (adaptation->adapter = adapters[i]); i++) {
		if (!suits(&host, adapters[i]))
			continue;
		adaptation->supply = adapters[i]->supply;
		return true;
	}
	return false;
}

void adaptation_list_hooks(struct matcher *matcher, pid_t pid, const struct module *module,
                           hook_list *hooks)
{
	const struct host host = host_of(matcher, pid, module);
	const struct adapter *adapter = module->adaptation.adapter;
	if (adapter && adapter->list_hooks && !module->host)
		adapter->list_hooks(&host, hooks);
}

void adaptation_list_semaphores(struct matcher *matcher, pid_t pid, const struct module *module,
                                address_list *semaphores)
{
	const struct host host = host_of(matcher, pid, module);
	const struct adapter *adapter = module->adaptation.adapter;
	if (adapter && adapter->list_semaphores && !module->host)
		adapter->list_semaphores(&host, semaphores);
}

int adaptation_switch_on(struct matcher *matcher, pid_t pid, const struct module *module,
                         struct space *space, struct error *err)
{
	struct host host = host_of(matcher, pid, module);
	const struct adapter *adapter = module->adaptation.adapter;
	const struct script *script = &matcher->session->script;
	if (!adapter->switch_on || matcher->session->request->mode != TRACE_RUN)
		return 0;
	host.space = space;
	vec_for_each(description, &script->descriptions)
		host.used_arguments |= ir_clause_arguments(script->ir, description->clause->index);
	return adapter->switch_on(&host, err);
}

void adaptation_find_interpreter(struct matcher *matcher, const struct module *module,
                                 struct interpreter_row *out)
{
	const struct host host = host_of(matcher, 0, module);
	for (size_t i = 0; adapters[i]; i++) {
		struct error err;
		if (!adapters[i]->describe_frames || !adapters[i]->recognises(host_image(&host)))
			continue;
		if (adapters[i]->describe_frames(&host, out, &err) == 0)
			return;
		*out = (struct interpreter_row){ 0 };
		char *text = xasprintf("stacks show only the native frames of %s: %s", module->name,
		                       err.message);
		notice(&host, text);
		free(text);
	}
}

/* A command, before anything is known of its program. */
struct prospect {
	const struct script *script;
	const struct adapter *adapter;
};

/* One such as ::malloc: is no reason to change the environment of every program. */
static bool command_wants(const struct host *host, const char *name)
{
	const struct prospect *prospect = host->context;
	vec_for_each(description, &prospect->script->descriptions) {
		const struct probe_description *pattern = description->pattern;
		if ((*pattern->provider || (name && *pattern->name)) &&
		    names_probe(pattern, prospect->adapter->supply.provider, host->pid, name))
			return true;
	}
	return false;
}

void adaptation_prepare_command(const struct script *script, const struct launch *launch)
{
	setting_list settings = { 0 };
	for (size_t i = 0; script->options.adapters != ADAPTERS_OFF && adapters[i]; i++) {
		struct prospect prospect = { script, adapters[i] };
		const struct host host = { .pid = launch->pid,
			                   .context = &prospect,
			                   .wants = command_wants };
		if (adapters[i]->list_environment && is_wanted(&host, adapters[i]))
			adapters[i]->list_environment(&host, &settings);
	}
	vec_for_each(setting, &settings)
		launch_set_variable(launch, *setting);
	vec_deinit(&settings);
}

/* The prefix takes in a runtime's other providers, such as hotspot_jni. */
const struct adapter *adaptation_awaited_by(const struct session *session,
                                            const struct probe_description *pattern)
{
	if (!session->launches.count || session->script.options.adapters == ADAPTERS_OFF ||
	    !provider_may_be_per_process(pattern->provider))
		return NULL;
	for (size_t i = 0; adapters[i]; i++)
		if (adapters[i]->loads_late &&
		    strncmp(pattern->provider, adapters[i]->supply.provider,
		            strlen(adapters[i]->supply.provider)) == 0)
			return adapters[i];
	return NULL;
}
