inline int VERBOSE = 1;
inline int QUIET = !VERBOSE;
inline char WRAPPED = 257;
inline string GREETING = "hello";
inline int doubled = 2 * n;
inline int square[int n] = n * n;
inline int shadow[int m] = doubled + square[m];
inline string repeat[string text, int twice] = twice ? strjoin(text, text) : text;
struct point { int x, y; } here;
inline struct point there = here;
int table[VERBOSE + 2];
int n;

BEGIN
{
	VERBOSE ? printf("verbose\n") : 1;
	QUIET ? printf("quiet\n") : 1;
	printf("%d %s %c %d\n", WRAPPED, GREETING, GREETING[1], sizeof (table));
	n = 3;
	printf("%d %d\n", doubled, shadow[10]);
	printf("%d", square[n++]);
	printf(" %d %d\n", n, square[square[n]]);
	printf("%s %s\n", repeat[strjoin("a", "b"), n], repeat["c", 0]);
	here.y = 7;
	printf("%d\n", there.y);
}
