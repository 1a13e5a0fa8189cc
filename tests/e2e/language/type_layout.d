struct node;
typedef struct node node_t;
struct node { char tag; node_t *next; short pair[2]; };
union either { char c; long l; int three[3]; };
struct nested { char c; struct { short s; union { int i; char b; }; }; struct node last; };
struct bits { char a : 2; short b : 12; int : 0; char c : 1; };
struct __attribute__((packed)) tight { char c; long l; };
struct message { int length; char text[]; };
struct callbacks { int (*one)(int, ...); void (*many[3])(void); int (*row)[5]; };
struct reals { float f; double d; long double l; };
struct words { void *self; char *string; };
typedef int matrix_t[2][1 + 2];
typedef int matrix_t[2][3];
typedef short pid_t;
extern int printf_like(const char *restrict, ...), elsewhere[];
static inline int twice(int n) { return 2 * n; }

BEGIN
{
	printf("%d %d %d\n", sizeof (node_t), offsetof(node_t, next), offsetof(D`node_t, pair));
	printf("%d\n", sizeof (union either));
	printf("%d %d\n", offsetof(struct nested, b), offsetof(struct nested, last.pair));
	printf("%d %d %d\n", sizeof (struct bits), sizeof (struct tight), sizeof (struct message));
	printf("%d %d\n", sizeof (struct callbacks), sizeof (struct reals));
	printf("%d\n", offsetof(struct words, string));
	printf("%d %d %d\n", sizeof (matrix_t), sizeof (char [7]), sizeof (int (*)[7]));
	printf("%d %d\n", sizeof (pid_t), sizeof (struct timespec));
	address = NULL;
	printf("%d %d %d\n", sizeof ("hi"), sizeof (NULL), sizeof (address));
}
