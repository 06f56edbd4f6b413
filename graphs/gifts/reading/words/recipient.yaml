relationships:
  mother: mother, moms?, mums?, mommy, mummy, mama, mère, maman, madre, mamma, mãe, mamãe, お?母(?:さん|親)?, ママ
  father: father, dads?, daddy, père, papa, padre, babbo, pai, papai, お?父(?:さん|親)?, パパ
  sister: sisters?, sis, soeur, sœur, frangine, sorell(?:in)?a, irmã, 姉, 妹
  brother: brothers?, bro, frère, frangin, fratell(?:in)?o, irmão, 兄, 弟
  wife: wife, wifes, ma femme, épouse, moglie, esposa, minha mulher, 妻, 嫁, 奥さん
  husband: husbands?, hubby, mari, époux, marito, marido, 夫, 旦那, 主人
  girlfriend: girlfriends?, gf, fiancee, copine, petite amie, compagne, fidanzata, mia ragazza, namorada, noiva, 彼女
  boyfriend: boyfriends?, bf, fiance, copain, petit ami, compagnon, fidanzato, mio ragazzo, namorado, noivo, 彼氏
  partner: partner, spouse, conjointe?, parceir[oa], 恋人, パートナー
  daughter: daughters?, ma fille, figlia, filha, 娘
  son: (?:my|our) son, son, fils, figlio, filho, 息子
  grandmother: >-
    grandmother, grandma, granny, gran, nan, nana, grand-mère, mamie, nonna, minha avó, minha vó, 祖母, おばあ(?:ちゃん|さん)
  grandfather: grandfather, grandpa, grand?dad, grand-père, pap[iy], nonno, meu avô, meu vô, 祖父, おじい(?:ちゃん|さん)
  granddaughter: granddaughter, petite-fille, neta, 孫娘
  grandson: grandson, petit-fils, neto
  grandchild: grandchild, grandkid, 孫
  niece: niece, nipotina, mia nipote, sobrinha, 姪
  nephew: nephews?, neveu, nipotino, mio nipote, sobrinho, 甥
  aunt: aunt, auntie, tante, zia, tia, 叔母, 伯母
  uncle: uncle, oncle, tonton, zio, tio, 叔父, 伯父
  mother-in-law: mother.in.law, my mil, belle-mère, suocera, sogra, 義母
  father-in-law: father.in.law, my fil, beau-père, suocero, sogro, 義父
  sister-in-law: sister.in.law, belle-s(?:oe|œ)ur, cognata, cunhada
  brother-in-law: brother.in.law, beau-frère, cognato, cunhado
  cousin: cousine?, cugin[oa], (?:meu|minha) prim[oa], いとこ
  godchild: god(?:son|daughter|child), filleule?, figliocci[oa], afilhad[oa]
  friend: friends?, bestie, bff, buddy, amie?, pote, amic[oa], amig[oa], 友達, 友人, 親友
  colleague: colleagues?, co-?workers?, collègue, collega, colega, 同僚, 先輩, 後輩
  boss: boss, manager, patronne, mon patron, capo, chefe, 上司
  teacher: teacher, prof, maîtresse, maestra, insegnante, professora?, 先生
  neighbour: neighbou?r, voisine?, vicin[oa] di casa, vizinh[oa]
  child: child, kid, toddler, boy, girl, enfant, bambin[oa], criança, menin[oa], 子供, 子ども, 男の子, 女の子
genders:
  female: [mother, sister, wife, girlfriend, daughter, grandmother, granddaughter, niece, aunt, mother-in-law, sister-in-law]
  male: [father, brother, husband, boyfriend, son, grandfather, grandson, nephew, uncle, father-in-law, brother-in-law]
female: {en: "she, her, woman, girl, lady", fr: "elle, amie, femme", it: "lei, amica, donna, le piace", pt: "ela, dela, amiga, mulher, menina", ja: "女性, 女友達, 女の子"}
male: {en: "he, him, his, man, boy, guy", fr: "il(?! (?:faut|y a)), homme, garçon", it: "lui, amico, uomo, gli piace", pt: "ele, dele, amigo, homem, menino", ja: "男性, 男友達, 男の子, 彼"}
for: >-
  (?:for|pour|per|para|pr[oa]|a)(?: (?:my|our|a|mon|ma|notre|mio|mia|meu|minha|o meu|a minha))?(?: \w+)?
for_after: へ, に, の誕生日

occasions:
  birthday: birthday, b-?day, turns, turning, anniv, anniversaire, compleanno, compie, aniversário, niver, 誕生日
  anniversary: >-
    (?:wedding )?anniversary, anniversaire de mariage, ans de mariage, anniversario,
    aniversário de (?:casamento|namoro), bodas, 記念日
  mother's day: mother'?s day, fête des mères, festa della mamma, dia das mães, dia da mãe, 母の日
  father's day: father'?s day, fête des pères, festa del papà, dia dos pais, dia do pai, 父の日
  valentine's day: valentine'?s?, saint-valentin, san valentino, dia dos namorados, バレンタイン, ホワイトデー
  wedding: wedding, mariage, matrimonio, nozze, casamento, 結婚祝い, 結婚式
  graduation: graduat(?:ion|es|ing), diplôme, laurea, formatura, 卒業
  retirement: retire(?:ment|s), retiring, retraite, pensione, aposentadoria, 退職, 定年
  housewarming: house-?warming, crémaillère, casa nuova, casa nova, 新築祝い, 引っ?越し祝い
  new baby: baby shower, new baby, naissance, nascita, chá de bebê, 出産祝い
  secret santa: secret santa, white elephant, amigo (?:secreto|oculto)
  christmas: christmas, xmas, noël, natale, natal, クリスマス
  farewell: farewell, leaving (?:gift|present|do), pot de départ, despedida, 送別
  thanks: thank.you (?:gift|present), remercier, ringraziare, agradecer, お礼

age_before: >-
  (?:s?he|who|they)(?:'s|s| is|'re| are|'ll be| will be)(?: only| just| about| around| nearly| almost)?,
  turn(?:s|ing|ed)?, aged?:?, ages, in (?:his|her|their)(?: early| mid| late)?, compie, completa, vai fazer
introduces: >-
  ^(?:my|our)?, for(?: my| our)?, gift, present, cadeau, regalo, presente
age_link: is, 's, faz, [,(]
age_group: kids?, child(?:ren)?, boys?, girls?, teens?, toddlers?, enfants?, bambini, crianças?
age_after: >-
  -?(?:years?|yrs?)[- ]old, y/?o, y\.o, (?:st|nd|rd|th) (?:birthday|b-?day), yrs?(?= (?:boy|girl)), ans, anni, enne,
  anos, aninhos, 歳, 才, 代
months_old: -?months?[- ]old, [かヶ]月の(?:赤|娘|息子|甥|姪|孫)
not_age: depuis, il y a, nos, dans, ça fait, da, dopo, tra, há, faz uns, nossos, i'?m, i am, j'ai, ho, tenho, 私は
not_age_after: >-
  ans de (?:mariage|couple|carrière|boîte|service|maison), ans ensemble, anni (?:di|fa|insieme),
  anos (?:de (?:casad|casament|namor|empresa)\w*|juntos|atrás)
