#ifdef __cplusplus
extern "C"
#endif
unsigned adler(const char *text, unsigned long length);
