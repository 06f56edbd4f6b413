# text2num reads the ordinary number words. These are the ones that it leaves out: slang, round figures such as
# "une vingtaine", plurals that are part of a number, and words that it knows only with an accent or after a number.
words:
  2: a couple, a couple of, couple, couple of
  5: fiver
  10: tenner, dizaine, decina
  15: quinzaine, quindicina
  20: vingtaine, ventina, vintão
  30: trentaine, trentina
  40: quarantaine, quarantina
  50: cinquantaine, cinquantina, cinquentão, cinquentinha
  60: soixantaine, sessantina
  70: settantina
  80: quatre-vingts, quatre vingts, ottantina
  90: novantina
  100: cents, centaine, centinaio, cenzinho
  200: duzentão
  1000: grand, k, millier, migliaio, mila
  1000000: millions, milione, milioni, milhão, milhões

# Words and names that text2num takes for a form of a number.
not_numbers: non, second, firsts, prim, quart, quint, umas, centos, milo, milas, novent, oit, oita
