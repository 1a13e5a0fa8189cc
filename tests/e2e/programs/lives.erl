%% Processes that do one thing each. A scenario prints what its probes should say.
-module(lives).
-export([run/1, serve/0, peer/0, child/2, wake/1, spin/1]).
%% In place of epmd, which would listen on every interface.
-export([start_link/0, listen_port_please/2, register_node/3, address_please/3]).

run([Scenario]) ->
    scenario(Scenario),
    halt().

%% Runs the scenario that each line of input names.
serve() ->
    io:format("ready~n"),
    serve(io:get_line(""), 1).

serve(eof, _) ->
    halt();
serve(Line, Round) ->
    scenario(list_to_atom(string:trim(Line))),
    io:format("done ~w~n", [Round]),
    serve(io:get_line(""), Round + 1).

child(_, Reason) -> exit(Reason).

wake(Parent) ->
    receive wake -> Parent ! woken end.

spin(0) -> ok;
spin(N) -> spin(N - 1).

await_exit(Pid) ->
    Monitor = monitor(process, Pid),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

sleeper() -> receive after infinity -> ok end.

exit_with(Reason) ->
    Pid = spawn(fun() -> exit({tagged, Reason()}) end),
    await_exit(Pid).

nest(0, Term) -> Term;
nest(N, Term) -> nest(N - 1, {Term}).

scenario(children) ->
    Pids = [spawn(lives, child, [self(), {child, N}]) || N <- lists:seq(1, 100)],
    lists:foreach(fun await_exit/1, Pids),
    [io:format("~w ~w~n", [Pid, N]) || {N, Pid} <- lists:enumerate(Pids)];
scenario(storm) ->
    %% Compiled code has its stack in the process's heap, where a stray write would show.
    spawn(fun Sum() -> 5050 = lists:sum([N || N <- lists:seq(1, 100)]), Sum() end),
    spawn(fun Storm() -> await_exit(spawn_link(fun() -> self() ! hello end)), Storm() end);
scenario(failures) ->
    {'EXIT', {badarg, _}} = catch spawn(lives, child, [a | b]),
    {'EXIT', {badarg, _}} = catch erlang:hibernate(lives, wake, [a | b]),
    {'EXIT', {badarg, _}} = catch erlang:hibernate(lives, "wake", []),
    {flags, []} = erlang:trace_info(new_processes, flags),
    io:format("~w~n", [spawn(lives, spin, [0])]);
scenario(scheduling) ->
    Spinner = spawn(lives, spin, [100000]),
    await_exit(Spinner),
    Sleeper = spawn(erlang, hibernate, [lives, wake, [self()]]),
    Sleeper ! wake,
    await_exit(Sleeper),
    Reader = spawn(prim_file, read_file, ["lives.erl"]),
    await_exit(Reader),
    io:format("~w ~w ~w~n", [Spinner, Sleeper, Reader]);
scenario(signals) ->
    process_flag(trap_exit, true),
    [Stopped, Killed] = [spawn(fun sleeper/0) || _ <- [1, 2]],
    exit(Stopped, {stop, "now"}),
    exit(Killed, kill),
    await_exit(Stopped),
    await_exit(Killed),
    exit(Stopped, too_late),
    Linked = spawn_link(lives, child, [self(), broken]),
    receive {'EXIT', Linked, broken} -> ok end,
    io:format("~w ~w ~w ~w~n", [self(), Stopped, Killed, Linked]);
scenario(messages) ->
    Receiver = spawn(fun sleeper/0),
    register(receiver, Receiver),
    {module, _} = code:ensure_loaded(seq_trace),
    Alias = alias(),
    Numbers = lists:seq(1, 10),
    persistent_term:put(big, lists:seq(1, 100000)),
    {Sender, Monitor} = spawn_monitor(fun() ->
        Receiver ! atom,
        receiver ! Numbers,
        Receiver ! {self(), persistent_term:get(big)},
        self() ! Numbers,
        Alias ! {self(), Numbers},
        seq_trace:set_token(label, 17),
        seq_trace:set_token(serial, {3, 5}),
        Receiver ! atom,
        Serial = seq_trace:get_token(serial),
        seq_trace:set_token([]),
        exit(Serial)
    end),
    receive {'DOWN', Monitor, _, _, {serial, {Previous, Current}}} -> ok end,
    io:format("~w ~w ~w ~w ~w~n", [Sender, Receiver, Alias, Previous, Current]);
scenario(reasons) ->
    [exit_with(fun() -> Term end) || Term <- [
        'Quoted atom', -7, 1 bsl 70, 1.5, [], {}, [a, [1, 2] | b], "say \"hi\"\n", <<"text">>,
        <<1, 2, 3:2>>, #{}, #{a => 1, b => [x]}, fun lists:sort/1]];
scenario(huge_reasons) ->
    [exit_with(Reason) || Reason <- [
        fun() -> lists:duplicate(100000, $a) end,
        fun() -> lists:duplicate(100000, 1) end,
        fun() -> binary:copy(<<"b">>, 10000000) end,
        fun() -> binary:part(<<0, (binary:copy(<<"c">>, 1000))/binary>>, 1, 900) end,
        fun() -> erlang:make_tuple(100000, d) end,
        fun() -> maps:from_keys(lists:seq(1, 10000), e) end,
        fun() -> 1 bsl 30000000 end,
        fun() -> nest(100000, f) end]];
scenario(remote) ->
    process_flag(trap_exit, true),
    Node = 'peer@127.0.0.1',
    [Linked, Stopped, Lost] = [spawn(Node, timer, sleep, [infinity]) || _ <- [1, 2, 3]],
    Dying = spawn(fun() -> link(Linked), exit(broken) end),
    await_exit(Linked),
    link(Stopped),
    exit(Stopped, stop),
    receive {'EXIT', Stopped, stop} -> ok end,
    Lost ! {marker, self()},
    {nobody, Node} ! {marker, self()},
    link(Lost),
    disconnect_node(Node),
    receive {'EXIT', Lost, noconnection} -> ok end,
    io:format("~w ~w ~w ~w ~w~n", [self(), Dying, Linked, Stopped, Lost]).

peer() ->
    io:format("ready ~w~n", [persistent_term:get(port)]),
    io:get_line(""),
    halt().

start_link() -> ignore.

listen_port_please(_, _) -> {ok, 0}.

register_node(_, Port, _) ->
    persistent_term:put(port, Port),
    {ok, 1}.

address_please(_, _, _) -> {ok, {127, 0, 0, 1}, list_to_integer(os:getenv("PEER_PORT")), 6}.
