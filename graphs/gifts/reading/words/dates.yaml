months:
  1: january, jan, janvier, gennaio, janeiro, januar, enero
  2: february, feb, février, febbraio, fevereiro, februar, febrero
  3: march, mars, marzo, março, märz
  4: april, apr, avril, aprile, abril
  5: may, mai, maggio, maio, mayo
  6: june, jun, juin, giugno, junho, juni, junio
  7: july, jul, juillet, luglio, julho, juli, julio
  8: august, aug, août, agosto
  9: september, sept?, septembre, settembre, setembro, septiembre
  10: october, oct, octobre, ottobre, outubro, oktober, octubre
  11: november, nov, novembre, novembro, noviembre
  12: december, dec, décembre, dicembre, dezembro, dezember, diciembre
weekdays:
  0: monday, lundi, lunedì, segunda(?:-feira)?, 月曜日?, montag, lunes
  1: tuesday, mardi, martedì, terça(?:-feira)?, 火曜日?, dienstag, martes
  2: wednesday, mercredi, mercoledì, quarta(?:-feira)?, 水曜日?, mittwoch, miércoles
  3: thursday, jeudi, giovedì, quinta(?:-feira)?, 木曜日?, donnerstag, jueves
  4: friday, vendredi, venerdì, sexta(?:-feira)?, 金曜日?, freitag, viernes
  5: saturday, samedi, sabato, sábado, 土曜日?, samstag
  6: sunday, dimanche, domenica, domingo, 日曜日?, sonntag
# Each key is a number of days.
near:
  1: tomorrow, demain, domani, amanhã, 明日, (?:bis|für|ist|hat|schon) morgen, (?:para|es) mañana
  2: day after tomorrow, après-demain, dopodomani, depois de amanhã, 明後日, あさって, übermorgen, pasado mañana
  7: in a week, dans une semaine, tra una settimana, daqui a uma semana, in einer woche, en una semana
today: >-
  today, tonight, this (?:evening|afternoon), same.day, aujourd'hui, ce soir, oggi, stasera, hoje, heute, hoy,
  esta noche, 今日, 本日, 今夜, 今天, 오늘, сегодня, vandaag, i ?dag, dziś, dzisiaj, bugün, اليوم, आज
needed: >-
  need\w*, arriv\w+, deliver\w*, (?:get|have|want) it, birthday, party, faut, besoin, livr\w+, serve, precis\w+,
  brauch\w+, muss, geburtstag, necesit\w+, lleg\w+, 中, まで, 必要, 届, 欲し,
  (?:by|for|is|be|pour|c'est|entro|per|è|para|até|bis|für|ist|es) (?:to|this|auj|ce|ogg|sta|ho|heu|est)\w+
spans:
  1: days?, jours?, giorni, dias?, 日, tagen
  7: weeks?, semaines?, settiman[ae], semanas?, 週間, wochen
in: in, within, dans, d'ici, sous, tra, fra, entro, em, daqui a, faltam, あと, en, dentro de
in_after: away, from now, 後, 以内
on: on, by, is, before, le, il, entro, dia, até, は, am, bis, zum, el
coming: >-
  (?:is|[0-9]{2}|birthday|party|it's) on, by, this, is, before, c'est, pour, avant, ce, entro, è, per, questo, até,
  neste, nesta, é n[oa], 今週の, bis, ist am, (?:para|es|antes d)(?: el|el), este
coming_after: まで, に(?:渡|必要|届)
next_week: >-
  next week(?:end)?, semaine prochaine, prossima settimana, settimana prossima, semana que vem, próxima semana,
  (?<!再)来週, nächste woche, semana que viene
# Phrases that name no exact day. Each key is the most days away that they can mean.
within:
  7: this week(?:end)?, cette semaine, ce week-end, questa settimana, es[st]a semana, 今週, diese woche
  31: this month, in (?:under )?a month, ce mois-ci, dans un mois, tra un mese, 今月, diesen monat, este mes
  62: next month, mois prochain, mese prossimo, prossimo mese, mês que vem, 来月, nächsten monat, próximo mes
