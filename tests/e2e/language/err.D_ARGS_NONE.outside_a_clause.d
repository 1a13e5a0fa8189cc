int a[args[0]]; BEGIN { }
