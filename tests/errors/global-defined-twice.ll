@g = global i8 0
@"g" = global i8 1
