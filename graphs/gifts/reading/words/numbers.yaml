words:
  1: one, un, une, una, um, uma
  2: two, a couple, a couple of, couple, couple of, deux, dois, duas
  3: three, trois, três
  4: four, quatre, quatro
  5: five, fiver, cinq, cinco
  6: six, seis
  7: seven, sept, sete
  8: eight, huit, oito
  9: nine, neuf
  10: ten, tenner, dix, dizaine, decina, dez
  11: eleven, onze
  12: twelve, douze, doze
  13: thirteen, treize, treze
  14: fourteen, quatorze, catorze
  15: fifteen, quinze, quinzaine, quindicina
  16: sixteen, seize, dezesseis, dezasseis
  17: seventeen, dezessete, dezassete
  18: eighteen, dezoito
  19: nineteen, dezenove, dezanove
  20: twenty, vingt, vingtaine, ventina, vinte, vintão
  30: thirty, trente, trentaine, trentina, trinta
  40: forty, fourty, quarante, quarantaine, quarantina, quarenta
  50: fifty, cinquante, cinquantaine, cinquantina, cinquenta, cinquentão, cinquentinha
  60: sixty, soixante, soixantaine, sessantina, sessenta
  70: seventy, septante, settantina, setenta
  80: eighty, quatre-vingt, quatre-vingts, quatre vingt, quatre vingts, huitante, ottantina, oitenta
  90: ninety, nonante, novantina, noventa
  100: hundred, cent, cents, centaine, centinaio, cem, cenzinho
  200: duzentos, duzentas, duzentão
  300: trezentos, trezentas
  400: quatrocentos
  500: quinhentos, quinhentas
  600: seiscentos
  700: setecentos
  800: oitocentos
  900: novecentos
  1000: thousand, grand, k, millier, migliaio, mil
  1000000: million, millions, milione, milioni, milhão, milhões

# The parts of Italian's one-word numbers.
italian:
  1: uno
  2: due
  3: tre
  4: quattro
  5: cinque
  6: sei
  7: sette
  8: otto
  9: nove
  10: dieci
  11: undici
  12: dodici
  13: tredici
  14: quattordici
  15: quindici
  16: sedici
  17: diciassette
  18: diciotto
  19: diciannove
  20: venti
  21: ventuno
  28: ventotto
  30: trenta
  31: trentuno
  38: trentotto
  40: quaranta
  48: quarantotto
  50: cinquanta
  58: cinquantotto
  60: sessanta
  70: settanta
  80: ottanta
  90: novanta
  100: cento
  180: centottanta
  1000: mille, mila
