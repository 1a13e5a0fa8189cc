%% Work for the probes that only a VM built with dtrace has. A scenario prints its processes.
-module(own_probes).
-export([run/1]).

run([Scenario]) ->
    scenario(Scenario),
    halt().

await_exit({_, Monitor}) ->
    receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

scenario(messages) ->
    {Receiver, _} = Receiving = spawn_monitor(fun() -> [receive _ -> ok end || _ <- [1, 2]] end),
    Numbers = lists:seq(1, 10),
    {Sender, _} = spawn_monitor(fun() -> Receiver ! atom, Receiver ! Numbers end),
    normal = await_exit(Receiving),
    io:format("~w ~w~n", [Sender, Receiver]);
scenario(garbage) ->
    Collect = fun() -> [erlang:garbage_collect(self(), [{type, T}]) || T <- [major, minor, major]] end,
    {Collector, _} = Collecting = spawn_opt(Collect, [monitor, {min_heap_size, 10000}]),
    normal = await_exit(Collecting),
    io:format("~w~n", [Collector]);
scenario(tags) ->
    {module, _} = code:ensure_loaded(dyntrace),
    {Receiver, _} = Receiving = spawn_monitor(fun() ->
        receive work -> true = dyntrace:p(2, "received") end,
        exit(dyntrace:get_tag_data())
    end),
    true = dyntrace:p(0, "untagged"),
    dyntrace:put_tag("request-7"),
    true = dyntrace:p(1, -2, 3, 4, "a", "b", "c", "d"),
    dyntrace:spread_tag(true),
    Receiver ! work,
    <<"request-7">> = await_exit(Receiving),
    true = dyntrace:user_trace_s1("plain"),
    io:format("~w ~w~n", [self(), Receiver]).
