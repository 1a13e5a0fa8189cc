enum phase { BEGIN, MIDDLE = 5 + 5, END, BACK = -2, FORTH, };
enum { LAST = END * 2, TOP = 1u << 31 };
enum wide { HIGH = 1ul << 40 };
typedef enum { OFF, LOW, MID, FULL } level_t;
struct dial { level_t level : 2; } dial;
char text[LAST];
enum phase phase;

BEGIN
{
	printf("%d %d %d %d %d\n", BEGIN, MIDDLE, END, BACK, FORTH);
	printf("%d %d %d\n", sizeof (text), TOP, HIGH);
	printf("%d %d\n", sizeof (enum phase), sizeof (enum wide));
	phase = BACK;
	dial.level = FULL;
	printf("%d %d\n", phase + 1, dial.level);
}
