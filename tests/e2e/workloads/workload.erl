%% Exercises much of the BEAM and its JIT, and prints only what is the same in every run.
-module(workload).
-export([main/0]).

main() ->
    Text = iolist_to_binary([io_lib:format("word~b ~.3f ", [N * N rem 977, N / 7])
                             || N <- lists:seq(1, 1000)]),
    Parts = [{exceptions, fun exceptions/1}, {messages, fun messages/1}, {tables, fun tables/1},
             {collection, fun collection/1}, {expressions, fun expressions/1},
             {cryptography, fun cryptography/1}, {compression, fun compression/1},
             {ports, fun ports/1}],
    [io:format("~s ~w~n", [Name, Part(Text)]) || {Name, Part} <- Parts],
    io:format("done~n"),
    halt().

exceptions(_) ->
    {Pid, Monitor} = spawn_monitor(fun() -> exit(planned) end),
    Reason = receive {'DOWN', Monitor, process, Pid, Why} -> Why end,
    {Reason, lists:sum([try 1000 div (N rem 7) catch error:badarith -> -1 end
                        || N <- lists:seq(1, 2000)])}.

relay(Next) ->
    receive Count -> Next ! Count + 1 end,
    relay(Next).

messages(_) ->
    Ring = lists:foldl(fun(_, Next) -> spawn(fun() -> relay(Next) end) end, self(),
                       lists:seq(1, 200)),
    lists:foldl(fun(_, Count) -> Ring ! Count, receive Sum when is_integer(Sum) -> Sum end end, 0,
                lists:seq(1, 20)).

tables(Text) ->
    Table = ets:new(words, [ordered_set]),
    [ets:update_counter(Table, Word, 1, {Word, 0}) || Word <- binary:split(Text, <<" ">>, [global])],
    erlang:phash2(maps:from_list(ets:select(Table, [{{'_', '$1'}, [{'>', '$1', 1}], ['$_']}]))).

collection(_) ->
    Factorial = lists:foldl(fun erlang:'*'/2, 1, lists:seq(1, 1000)),
    Sorted = lists:sort([{N * 7919 rem 10007, N} || N <- lists:seq(1, 20000)]),
    {erlang:garbage_collect(), Factorial rem 1000003, lists:last(Sorted)}.

expressions(Text) ->
    {match, Matches} = re:run(Text, "word(\\d)\\d*\\1\\b", [global]),
    {length(Matches), erlang:crc32(re:replace(Text, "\\d+\\.(\\d+)", "<\\1>", [global]))}.

cryptography(Text) ->
    crypto:mac(hmac, sha256, <<"key">>,
               crypto:crypto_one_time(aes_128_ctr, <<1:128>>, <<2:128>>, Text, true)).

compression(Text) ->
    {byte_size(zlib:gzip(Text)), binary_to_term(term_to_binary(Text, [compressed])) =:= Text}.

ports(Text) ->
    ok = file:write_file("words", binary:replace(Text, <<" ">>, <<"\n">>, [global])),
    erlang:crc32(os:cmd("sort words")).
