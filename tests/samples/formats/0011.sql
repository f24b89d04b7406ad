BEGIN TRANSACTION;
CREATE TABLE autocomplete_allowed (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (collection, "key")
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_allowed" VALUES('shop','frak oil','frak oil');
CREATE TABLE autocomplete_batches (
	collection TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	batch BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	commits BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, revision)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_batches" VALUES('acme',0,4382008978268284791,0,0,1798515912);
INSERT INTO "autocomplete_batches" VALUES('acme',1,4269981939520009208,1,1,1798515912);
INSERT INTO "autocomplete_batches" VALUES('codes',0,980357559998367255,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('codes',1,4188697813270889630,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',0,3960462065781045882,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',1,3451426335768288565,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',2,3049800627495264794,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',3,15412559877173716,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',4,2010444873542748212,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',5,4322365497582739895,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',6,28352130099557836,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',7,2530454878073106526,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',8,483532842574941125,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('default',9,1399327306615564927,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',0,795782142079938277,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',1,4554421229308652981,3,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',2,2544648586102379126,2,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',3,1870909597005598276,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',4,2314386648999388195,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',5,4510720907230703388,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',6,3618226473087881015,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',7,2922358011859916243,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',8,1455575986199262259,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',9,3265942716805100432,1,1,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',10,147661938609132009,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',11,2128156586957254292,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',12,314950919790840905,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',13,1012376002140722609,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',14,1424544673291743178,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',15,451158415929411476,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',16,326741018121688784,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',17,1581357042561162041,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',18,168687159515784015,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',19,3628810323486484346,1,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',20,1100816580739122081,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',21,3690538136355692297,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',22,2517970568886260480,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('shop',23,4129390235646949112,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('template',0,1520264720023709090,0,0,1798515911);
INSERT INTO "autocomplete_batches" VALUES('template',1,3864819289597759619,0,0,1798515911);
CREATE TABLE autocomplete_blocks (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	exact BOOLEAN NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (collection, "key", exact)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_blocks" VALUES('acme','secret',0,'secret');
INSERT INTO "autocomplete_blocks" VALUES('default','odd',0,'odd');
INSERT INTO "autocomplete_blocks" VALUES('shop','frak',0,'frak');
INSERT INTO "autocomplete_blocks" VALUES('shop','old sale',1,'old sale');
INSERT INTO "autocomplete_blocks" VALUES('template','secret',0,'secret');
CREATE TABLE autocomplete_checkpoints (
	collection TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	batch BIGINT NOT NULL, 
	horizon BIGINT NOT NULL, 
	PRIMARY KEY (collection, revision)
)
 WITHOUT ROWID

;
CREATE TABLE autocomplete_collections (
	collection TEXT NOT NULL, 
	matching TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	replaced TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	batch BIGINT NOT NULL, 
	policy BIGINT NOT NULL, 
	tidy_at BIGINT, totals TEXT, changed_at BIGINT, added_settings TEXT, fence BIGINT CONSTRAINT autocomplete_collections_fence CHECK (fence = revision), 
	PRIMARY KEY (collection)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_collections" VALUES('acme','exact','{"visitor_days":36500.0,"enabled":false,"show_counts":false}','{}','e32a199784d04c0a2ccd0c1583414bc468d9efa37a0f44ca7c1e0b8478123df3',1,4269981939520009208,3122529540639640729,1798516512,'[1,0,1,0,0,0,1,0,4269981939520009208,0]',1798515912,'{"private":true,"user_history":2,"enabled":true,"show_counts":true}',1);
INSERT INTO "autocomplete_collections" VALUES('codes','exact','{}','{}','8e6748708026589312af972e2e0126e774aa16c4606bd0075eaab49eb28ced19',1,4188697813270889630,1364752280463038104,1798516511,'[1,0,1,0,0,0,1,0,4188697813270889630,0]',1798515911,NULL,NULL);
INSERT INTO "autocomplete_collections" VALUES('default','folded','{"matches":["prefix","word"],"min_visitors":2}','{}','c6f73b88dd358406c3fc9f1ca0a8aaf3aee108bc4af485fbf3d445de5195fbc6',9,1399327306615564927,1054049281079446983,1798515972,'[9,0,4,1,1,14,2,1,1399327306615564927,0]',1798515911,NULL,NULL);
INSERT INTO "autocomplete_collections" VALUES('shop','folded','{"matches":["prefix","word","typo","tail"],"min_visitors":2,"max_per_visitor":3,"visitor_days":36500.0}','{}','c6c450d1be429a5fee351b38c0f012b32de0c6deaa2788a855ba450aa03552e2',23,4129390235646949112,2698416753643121121,1798516511,'[23,0,13,1,2,238,8,1,4129390235646949112,2]',1798515911,'{"user_history":5,"ranking":"relevance","merge_similar":true,"languages":["de","en"],"block_variants":true,"half_life_days":3650.0,"insight":true}',NULL);
INSERT INTO "autocomplete_collections" VALUES('template','exact','{"visitor_days":36500.0,"enabled":false,"show_counts":false}','{}','579a923c44d194685ba84720010916e067996569e9ed58c457794e16c0e5be71',1,3864819289597759619,285331967417971010,1798516511,'[1,0,0,0,0,0,0,0,3864819289597759619,0]',1798515911,'{"private":true,"user_history":2,"enabled":true,"show_counts":true}',1);
CREATE TABLE autocomplete_compatible (
	revision TEXT NOT NULL, 
	PRIMARY KEY (revision)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_compatible" VALUES('0011');
CREATE TABLE autocomplete_days (
	collection TEXT NOT NULL, 
	day BIGINT NOT NULL, 
	commits BIGINT NOT NULL, 
	PRIMARY KEY (collection, day)
)
 WITHOUT ROWID

;
CREATE TABLE autocomplete_dropped (
	collection TEXT NOT NULL, 
	dropped_at BIGINT NOT NULL, 
	PRIMARY KEY (collection)
)
 WITHOUT ROWID

;
CREATE TABLE autocomplete_idempotency (
	collection TEXT NOT NULL, 
	token TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	counts TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, token)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_idempotency" VALUES('default','bc3e6f30b729643cd3fc3ff57b239bdb','c528c92b3fa89108db5901d593e76d06','[6]',1798515911);
INSERT INTO "autocomplete_idempotency" VALUES('shop','e453284e87e35df361bce25df1102bfd','5768cdea4dd947b1b30d09fbd963ac77','[113]',1798515911);
CREATE TABLE autocomplete_imports (
	collection TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	done BIGINT NOT NULL, reading TEXT, 
	PRIMARY KEY (collection, digest)
)
 WITHOUT ROWID

;
CREATE TABLE autocomplete_recent (
	collection TEXT NOT NULL, 
	person TEXT NOT NULL, 
	searches TEXT NOT NULL, 
	oldest_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, person)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_recent" VALUES('acme','39b8c16c13f64ea36858485bfd3ecfa2','[["Budget 2027",1798515912]]',1798515912);
INSERT INTO "autocomplete_recent" VALUES('shop','225d1e961e0ac9ca27bb5b4b2ef61263','[["ann''s own",1798515911],["lamp",1798515911],["oak desk",1798515911]]',1798515911);
CREATE TABLE autocomplete_secrets (
	collection TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	used_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, fingerprint)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_secrets" VALUES('acme','c215729a09ce379c74d7faef3065e996',1798515912);
INSERT INTO "autocomplete_secrets" VALUES('default','3b66b3798d2ab59b928213de7cf92da3',1798515911);
INSERT INTO "autocomplete_secrets" VALUES('shop','11dede3ee60dd7cfe6e3e2e4910f983f',1798515911);
CREATE TABLE autocomplete_seeds (
	revision TEXT NOT NULL, 
	PRIMARY KEY (revision)
)
 WITHOUT ROWID

;
CREATE TABLE autocomplete_sentences (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	text TEXT, 
	seeded BIGINT NOT NULL, 
	learned BIGINT NOT NULL, 
	visitors BIGINT NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	spellings TEXT, 
	created_at BIGINT NOT NULL, 
	used_at BIGINT NOT NULL, 
	revision BIGINT NOT NULL, approved BOOLEAN, results BIGINT, details TEXT, insight TEXT, 
	PRIMARY KEY (collection, "key")
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_sentences" VALUES('acme','Budget 2027',NULL,0,1,1,0,NULL,1798515912,1798515912,1,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('codes','Hi ',NULL,0,1,0,0,NULL,1798515911,1798515911,1,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('default','gone',NULL,0,0,0,0,NULL,0,0,9,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('default','oak desk','Oak Desk',5,1,1,0,'{"Oak Desk":5,"oak desk":1}',1798515911,1798515911,3,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('default','odd word',NULL,9,0,0,0,NULL,1798515911,1798515911,6,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('default','old secret',NULL,0,1,1,0,NULL,1798515911,1798515911,4,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('default','on sale',NULL,0,0,0,1,NULL,1798515911,1798515911,5,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','ann''s own',NULL,0,1,1,0,NULL,1798515911,1798515911,8,NULL,NULL,'{"heat":[1.0,1798515911.9303126,1]}','{"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_sentences" VALUES('shop','frak oil',NULL,8,0,0,0,NULL,1798515911,1798515911,15,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','fraks',NULL,9,0,0,0,NULL,1798515911,1798515911,14,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','gone',NULL,3,0,0,0,NULL,1798515911,1798515911,17,NULL,0,'{"word":[0,1798515911.9537227,0]}',NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','lamp',NULL,0,3,3,0,NULL,1798515911,1798515911,7,NULL,0,'{"tags":{"home":{"learned":3,"visitors":3,"heat":[2.9999999999565494,1798515911.9254339,3]}},"heat":[2.9999999999565494,1798515911.9254339,3],"word":[0,1798515911.9254339,624105496864358206]}','{"days":{"20816":[3,0,0]},"misses":{"lx":{"days":{"20816":[3,0,0]},"visitors":3}}}');
INSERT INTO "autocomplete_sentences" VALUES('shop','oak desk',NULL,110,3,2,0,'{"oak desk":112,"Oak Desk":1}',1798515911,1798515911,4,NULL,NULL,'{"tags":{"office":{"seeded":100,"learned":3,"visitors":2,"heat":[2.999999999943295,1798515911.816166,3]}},"data":"{\"url\":\"/desk\"}","heat":[2.999999999943295,1798515911.816166,3]}','{"days":{"20816":[3,2,12]}}');
INSERT INTO "autocomplete_sentences" VALUES('shop','oak shelf',NULL,40,0,0,0,NULL,1798515911,1798515911,1,NULL,7,'{"tags":{"home":{"seeded":40},"office":{"seeded":40}},"word":[7,1798515911.7825844,0]}',NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','old sale',NULL,20,0,0,0,NULL,1798515911,1798515911,12,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','on sale',NULL,0,0,0,1,NULL,1798515911,1798515911,18,NULL,NULL,'{"pin_start":1577836800.0,"pin_end":4733510400.0}',NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','ottoman',NULL,0,1,1,0,NULL,1798515911,1798515911,11,1,NULL,'{"tags":{"home":{"learned":1,"visitors":1,"approved":true,"heat":[1.0,1798515911.9372835,1]}},"data":"{\"label\":\"Neu\",\"sizes\":[1,{\"é\":null}]}","heat":[1.0,1798515911.9372835,1]}','{"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_sentences" VALUES('shop','sofa',NULL,30,0,0,0,NULL,1798515911,1798515911,1,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','stool',NULL,6,0,0,0,NULL,1798515911,1798515911,2,NULL,NULL,NULL,NULL);
INSERT INTO "autocomplete_sentences" VALUES('shop','summer sale',NULL,12,0,0,1,NULL,1798515911,1798515911,19,NULL,NULL,'{"pin_start":4733510400.0}',NULL);
CREATE TABLE autocomplete_sourced (
	collection TEXT NOT NULL, 
	source TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	share TEXT NOT NULL, 
	PRIMARY KEY (collection, source, "key")
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_sourced" VALUES('shop','feed','oak desk','[{"oak desk":100},{"office":100},"{\"url\":\"/desk\"}",null]');
INSERT INTO "autocomplete_sourced" VALUES('shop','feed','oak shelf','[{"oak shelf":40},{"home":40,"office":40},"",7]');
INSERT INTO "autocomplete_sourced" VALUES('shop','feed','sofa','30');
INSERT INTO "autocomplete_sourced" VALUES('shop','outlet','oak desk','10');
INSERT INTO "autocomplete_sourced" VALUES('shop','outlet','stool','6');
CREATE TABLE autocomplete_sources (
	collection TEXT NOT NULL, 
	source TEXT NOT NULL, 
	sentences BIGINT NOT NULL, 
	replaced_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, source)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_sources" VALUES('shop','feed',3,1798515911);
INSERT INTO "autocomplete_sources" VALUES('shop','outlet',2,1798515911);
CREATE TABLE autocomplete_synonyms (
	collection TEXT NOT NULL, 
	generation BIGINT NOT NULL, 
	groups TEXT NOT NULL, 
	PRIMARY KEY (collection, generation)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_synonyms" VALUES('shop',0,'[["sofa","couch"]]');
CREATE TABLE autocomplete_tags (
	collection TEXT NOT NULL, 
	tag TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, tag)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_tags" VALUES('shop','home',1798515911);
INSERT INTO "autocomplete_tags" VALUES('shop','office',1798515911);
CREATE TABLE autocomplete_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT autocomplete_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "autocomplete_version" VALUES('0011');
CREATE TABLE autocomplete_visits (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	visitor TEXT NOT NULL, 
	spellings TEXT NOT NULL, 
	used_at BIGINT NOT NULL, counted BOOLEAN DEFAULT 1 NOT NULL, effects TEXT, 
	PRIMARY KEY (collection, "key", visitor)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_visits" VALUES('acme','Budget 2027','7c1bc8339ce37cf7045b7f9c78a0ee12','{"Budget 2027":1}',1798515912,1,NULL);
INSERT INTO "autocomplete_visits" VALUES('default','oak desk','0ac55432265a11e8eae330d27e5252d3','{"oak desk":1}',1798515911,1,NULL);
INSERT INTO "autocomplete_visits" VALUES('default','old secret','0ac55432265a11e8eae330d27e5252d3','{"old secret":1}',1798515911,1,NULL);
INSERT INTO "autocomplete_visits" VALUES('shop','ann''s own','114a7315efaeb94df55acdf4199881d9','{"ann''s own":1}',1798515911,1,'{"heat":[1.0,1798515911.9303126,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp','114a7315efaeb94df55acdf4199881d9','{"lamp":1}',1798515911,1,'{"heat":[1.0,1798515911.9254339,1],"days":{"20816":[1,0,0]},"word":624105496864358206,"word_before":[4,1798515911.9115188,1031518529697548852]}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp','297b75e939ec34d321d175b795fb55e0','{"lamp":1}',1798515911,1,'{"heat":[1.0,1798515911.9115188,1],"days":{"20816":[1,0,0]},"word":1031518529697548852,"word_before":[null,0.0,0]}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp','8ccee893047fa0bc1a021b5a0ada4af6','{"lamp":1}',1798515911,1,'{"heat":[1.0,1798515911.9195802,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamphome','114a7315efaeb94df55acdf4199881d9','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9254339,1]}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamphome','297b75e939ec34d321d175b795fb55e0','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9115188,1]}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamphome','8ccee893047fa0bc1a021b5a0ada4af6','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9195802,1]}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp1c965f8e9b0ff8be33146148309f5ca5','114a7315efaeb94df55acdf4199881d9','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9254339,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp1c965f8e9b0ff8be33146148309f5ca5','297b75e939ec34d321d175b795fb55e0','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9115188,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','lamp1c965f8e9b0ff8be33146148309f5ca5','8ccee893047fa0bc1a021b5a0ada4af6','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9195802,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','oak desk','114a7315efaeb94df55acdf4199881d9','{"oak desk":2}',1798515911,1,'{"heat":[2.0,1798515911.8032665,2],"days":{"20816":[2,2,12]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','oak desk','297b75e939ec34d321d175b795fb55e0','{"Oak Desk":1}',1798515911,1,'{"heat":[1.0,1798515911.816166,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','oak deskoffice','114a7315efaeb94df55acdf4199881d9','{"":2}',1798515911,1,'{"heat":[2.0,1798515911.8032665,2]}');
INSERT INTO "autocomplete_visits" VALUES('shop','oak deskoffice','297b75e939ec34d321d175b795fb55e0','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.816166,1]}');
INSERT INTO "autocomplete_visits" VALUES('shop','ottoman','8ccee893047fa0bc1a021b5a0ada4af6','{"ottoman":1}',1798515911,1,'{"heat":[1.0,1798515911.9372835,1],"days":{"20816":[1,0,0]}}');
INSERT INTO "autocomplete_visits" VALUES('shop','ottomanhome','8ccee893047fa0bc1a021b5a0ada4af6','{"":1}',1798515911,1,'{"heat":[1.0,1798515911.9372835,1]}');
CREATE INDEX autocomplete_sentences_feed ON autocomplete_sentences (collection, revision) WHERE revision <> 0;
CREATE INDEX autocomplete_idempotency_age ON autocomplete_idempotency (collection, created_at) WHERE created_at <> 0;
CREATE INDEX autocomplete_visits_visitor ON autocomplete_visits (collection, visitor) WHERE visitor <> '';
CREATE INDEX autocomplete_visits_age ON autocomplete_visits (collection, used_at) WHERE used_at <> 0;
CREATE INDEX autocomplete_collections_changed ON autocomplete_collections (changed_at);
CREATE INDEX autocomplete_sentences_vouched ON autocomplete_sentences (collection, (seeded + learned) DESC, "key") WHERE created_at <> 0 AND (seeded > 0 OR pinned = 1);
CREATE INDEX autocomplete_sentences_learned ON autocomplete_sentences (collection, learned DESC, "key") WHERE created_at <> 0 AND seeded = 0 AND learned > 0 AND pinned = 0;
CREATE INDEX autocomplete_sentences_newest ON autocomplete_sentences (collection, created_at DESC, revision DESC, "key") WHERE created_at <> 0;
CREATE INDEX autocomplete_sentences_pinned ON autocomplete_sentences (collection, (seeded + learned) DESC, "key") WHERE created_at != 0 AND pinned = 1;
CREATE INDEX autocomplete_sentences_without_results ON autocomplete_sentences (collection, (seeded + learned) DESC, "key") WHERE created_at != 0 AND results = 0;
CREATE INDEX autocomplete_recent_age ON autocomplete_recent (collection, oldest_at) WHERE oldest_at <> 0;
COMMIT;
