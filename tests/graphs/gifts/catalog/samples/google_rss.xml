<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">
<channel>
  <title>A shop</title>
  <item>
    <g:id>mug</g:id>
    <title>Café mug</title>
    <g:image_link>https://img.example/mug.jpg</g:image_link>
    <g:availability>in_stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>15.00 EUR</g:price>
    <g:sale_price>12.50 EUR</g:sale_price>
    <link>https://shop.example/mug</link>
    <description><![CDATA[<p>Glazed stoneware & cork. Holds 300 ml.</p>]]></description>
  </item>
  <item>
    <g:id>telescope</g:id>
    <title>Telescope</title>
    <g:image_link>https://img.example/telescope.jpg</g:image_link>
    <g:availability>preorder</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>1299.00 EUR</g:price>
    <link>https://shop.example/telescope</link>
    <description><![CDATA[<p>See the rings of Saturn.</p>]]></description>
  </item>
  <item>
    <g:id>kite</g:id>
    <title>Kite</title>
    <g:image_link>https://img.example/kite.jpg</g:image_link>
    <g:availability>in stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>8.00 EUR</g:price>
    <link>https://shop.example/kite</link>
    <description><![CDATA[<p>Flies in a light wind.</p>]]></description>
  </item>
  <item>
    <g:id>lamp</g:id>
    <title>Lamp</title>
    <g:image_link>https://img.example/lamp.jpg</g:image_link>
    <g:availability>out_of_stock</g:availability>
    <g:shipping><g:country>FR</g:country><g:price>4.90 EUR</g:price></g:shipping>
    <g:price>45.00 EUR</g:price>
    <link>https://shop.example/lamp</link>
    <description><![CDATA[<p>All gone.</p>]]></description>
  </item>
</channel>
</rss>
