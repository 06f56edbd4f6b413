<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">
  <title>A shop</title>
  <entry>
    <g:id>mug</g:id>
    <title>Café mug</title>
    <g:image_link>https://img.example/mug.jpg</g:image_link>
    <g:availability>in_stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>15.00 EUR</g:price>
    <g:sale_price>12.50 EUR</g:sale_price>
    <link href="https://shop.example/mug"/>
    <summary>Glazed stoneware &amp; cork. Holds 300 ml.</summary>
  </entry>
  <entry>
    <g:id>telescope</g:id>
    <title>Telescope</title>
    <g:image_link>https://img.example/telescope.jpg</g:image_link>
    <g:availability>preorder</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>1299.00 EUR</g:price>
    <link href="https://shop.example/telescope"/>
    <summary>See the rings of Saturn.</summary>
  </entry>
  <entry>
    <g:id>kite</g:id>
    <title>Kite</title>
    <g:image_link>https://img.example/kite.jpg</g:image_link>
    <g:availability>in stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>8.00 EUR</g:price>
    <link href="https://shop.example/kite"/>
    <summary>Flies in a light wind.</summary>
  </entry>
  <entry>
    <g:id>lamp</g:id>
    <title>Lamp</title>
    <g:image_link>https://img.example/lamp.jpg</g:image_link>
    <g:availability>out_of_stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>45.00 EUR</g:price>
    <link href="https://shop.example/lamp"/>
    <summary>All gone.</summary>
  </entry>
</feed>
