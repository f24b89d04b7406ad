<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">
<channel><title>Made-up shop</title><link>https://shop.example</link>
<item><g:id>H1</g:id><g:item_group_id>hat</g:item_group_id><title>Wool Hat - Red</title>
  <link>https://shop.example/hat</link><g:image_link>https://shop.example/hat.jpg</g:image_link>
  <g:brand>Acme</g:brand><g:product_type>Clothes &gt; Hats</g:product_type>
  <g:shipping><g:price>4.00 EUR</g:price></g:shipping>
  <g:price>15.00 EUR</g:price><g:availability>out_of_stock</g:availability></item>
<item><g:id>H2</g:id><g:item_group_id>hat</g:item_group_id><title>Wool Hat - Blue</title>
  <g:gtin>4006381333931</g:gtin><g:price>19.00 EUR</g:price><g:availability>in_stock</g:availability></item>
<item><g:id>M1</g:id><title><![CDATA[Salt &amp; Pepper Mill]]></title><link>https://shop.example/mill</link>
  <g:product_type>Kitchen</g:product_type><g:price>30.00 EUR</g:price>
  <g:availability>out of stock</g:availability></item>
</channel>
</rss>
