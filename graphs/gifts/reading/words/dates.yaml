months:
  1: january, jan, janvier, gennaio, janeiro
  2: february, feb, février, febbraio, fevereiro
  3: march, mars, marzo, março
  4: april, apr, avril, aprile, abril
  5: may, mai, maggio, maio
  6: june, jun, juin, giugno, junho
  7: july, jul, juillet, luglio, julho
  8: august, aug, août, agosto
  9: september, sept?, septembre, settembre, setembro
  10: october, oct, octobre, ottobre, outubro
  11: november, nov, novembre, novembro
  12: december, dec, décembre, dicembre, dezembro
weekdays:
  0: monday, lundi, lunedì, segunda(?:-feira)?, 月曜日?
  1: tuesday, mardi, martedì, terça(?:-feira)?, 火曜日?
  2: wednesday, mercredi, mercoledì, quarta(?:-feira)?, 水曜日?
  3: thursday, jeudi, giovedì, quinta(?:-feira)?, 木曜日?
  4: friday, vendredi, venerdì, sexta(?:-feira)?, 金曜日?
  5: saturday, samedi, sabato, sábado, 土曜日?
  6: sunday, dimanche, domenica, domingo, 日曜日?
# Each key is a number of days.
near:
  1: tomorrow, demain, domani, amanhã, 明日
  2: day after tomorrow, après-demain, dopodomani, depois de amanhã, 明後日, あさって
  7: in a week, dans une semaine, tra una settimana, daqui a uma semana
spans:
  1: days?, jours?, giorni, dias?, 日
  7: weeks?, semaines?, settiman[ae], semanas?, 週間
in: in, within, dans, d'ici, sous, tra, fra, entro, em, daqui a, faltam, あと
in_after: away, from now, 後, 以内
on: on, by, is, before, le, il, entro, dia, até, は
coming: >-
  (?:is|[0-9]{2}|birthday|party|it's) on, by, this, is, before, c'est, pour, avant, ce, entro, è, per, questo, até,
  neste, nesta, é n[oa], 今週の
coming_after: まで, に(?:渡|必要|届)
next_week: >-
  next week(?:end)?, semaine prochaine, prossima settimana, settimana prossima, semana que vem, próxima semana, (?<!再)来週
# Phrases that name no exact day. Each key is the most days away that they can mean.
within:
  7: this week(?:end)?, cette semaine, ce week-end, questa settimana, es[st]a semana, 今週
  31: this month, in (?:under )?a month, ce mois-ci, dans un mois, tra un mese, 今月
  62: next month, mois prochain, mese prossimo, prossimo mese, mês que vem, 来月
