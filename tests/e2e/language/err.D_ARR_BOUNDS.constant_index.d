int a[2]; BEGIN { a[2] = 1; }
