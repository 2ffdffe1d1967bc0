<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel><title>Invented news</title>
<item><title>Kittiwakes return to the cliffs in record numbers</title><link>https://example.com/1</link></item>
<item><title>Council raises parking charges</title><link>https://example.com/2</link></item>
<item><title>Late goal sends Port Ansel into the cup final</title><link>https://example.com/3</link></item>
<item><title>Bakery wins a prize for its rye loaf</title><link>https://example.com/4</link></item>
<item><title>Grey seal pups counted from the air</title><link>https://example.com/5</link></item>
<item><title>Bank to close its last branch in town</title><link>https://example.com/6</link></item>
</channel></rss>
