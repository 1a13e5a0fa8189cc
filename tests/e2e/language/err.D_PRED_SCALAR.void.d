BEGIN
/copyinto(0, 1, alloca(1))/
{
}
