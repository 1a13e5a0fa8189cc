typedef struct order order_t;

provider shop {
	probe close(void);
	probe order__start(char *class, order_t *order, uint32_t number);
	probe widths(char, unsigned char, short, unsigned short, int, unsigned, long, uint64_t, bool,
	    float, double, void (*)(int));
	probe only__tested();
	probe never__linked(int);
};

struct order {
	int count;
	order_t *next;
};

#pragma D attributes Evolving/Evolving/Common provider shop provider
