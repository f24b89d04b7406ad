<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">
<title>Made-up shop</title><link rel="self" href="https://shop.example"/>
<entry><id>tag:1</id><g:id>H1</g:id><g:item_group_id>hat</g:item_group_id><title>Wool Hat - Red</title>
  <link href="https://shop.example/hat"/><g:image_link>https://shop.example/hat.jpg</g:image_link>
  <g:brand>Acme</g:brand><g:product_type>Clothes &gt; Hats</g:product_type>
  <g:price>15.00 EUR</g:price><g:availability>out_of_stock</g:availability></entry>
<entry><g:id>H2</g:id><g:item_group_id>hat</g:item_group_id><g:title>Wool Hat - Blue</g:title>
  <g:gtin>4006381333931</g:gtin><g:price>19.00 EUR</g:price><g:availability>in_stock</g:availability></entry>
<entry><g:id>M1</g:id><g:title>Salt &amp; Pepper Mill</g:title><g:link>https://shop.example/mill</g:link>
  <g:product_type>Kitchen</g:product_type><g:price>30.00 EUR</g:price>
  <g:availability>out_of_stock</g:availability></entry>
</feed>
