# text2num reads ordinary number words. These are slang and round figures.
slang:
  2: couple
  5: fiver
  10: tenner, dizaine, decina
  15: quinzaine, quindicina
  20: vingtaine, ventina
  30: trentaine, trentina
  40: quarantaine, quarantina
  50: cinquantaine, cinquantina, cinquentão
  60: soixantaine
  100: centaine, centinaio, cenzinho
# Words that multiply the number before them.
scales:
  100: (?:of )?hundred
  1000: >-
    k, grand, thousand, mille, mila, mil, tausend, duizend, tusen, tys[a-z]*, bin, ribu, nghìn, тыс[а-я]*, тис[а-я]+,
    ألف, [آا]لاف, هزار, हज़?ार, אלף, พัน
  100000: lakhs?, लाख
  1000000: million[a-z]*, milion[ei], milh[oa][a-z]+, millon(?:es)?, juta, triệu
# Words and names that text2num takes for a form of a number.
not_numbers: >-
  non, second, firsts, prim, quart, quint, umas, centos, milo, milas, novent, oita?, once, elf,
  [a-z]*(?:one|two|ive|ven|ine|ten|red|and|ion|cent|ingt|ille|ee|ur|ght)s
