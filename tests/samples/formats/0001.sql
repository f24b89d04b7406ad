BEGIN TRANSACTION;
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
INSERT INTO "autocomplete_batches" VALUES('codes',0,1610764527525712431,0,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('codes',1,2885163846845156751,1,1,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',0,178897185283771183,0,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',1,4410311359912858675,0,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',2,913566538203235505,1,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',3,3651345979309924266,1,1,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',4,4530074412317600811,1,1,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',5,181965581690991858,1,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',6,2077735399913103481,1,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',7,787830313788305377,0,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',8,3735242513994852492,1,0,1798204179);
INSERT INTO "autocomplete_batches" VALUES('default',9,3325767522850926624,1,0,1798204179);
CREATE TABLE autocomplete_blocks (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	exact BOOLEAN NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (collection, "key", exact)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_blocks" VALUES('default','odd',0,'odd');
CREATE TABLE autocomplete_collections (
	collection TEXT NOT NULL, 
	matching TEXT NOT NULL, 
	settings TEXT NOT NULL, 
	replaced TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	batch BIGINT NOT NULL, 
	policy BIGINT NOT NULL, 
	tidy_at BIGINT, 
	PRIMARY KEY (collection)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_collections" VALUES('codes','exact','{}','{}','f3cbbe1f5e96df0805a3ee720c615f08e3978222ba07d84ce25c32fc2ef1ed7e',1,2885163846845156751,848628508292235409,1798204180);
INSERT INTO "autocomplete_collections" VALUES('default','folded','{"matches":["prefix","word"],"min_visitors":2}','{}','82802ebfb6a7defcc9a5d326f0a6ff3880f9fdfb741e9c926e4d274c9794c152',9,3325767522850926624,2044631277794776003,1798204239);
CREATE TABLE autocomplete_days (
	collection TEXT NOT NULL, 
	day BIGINT NOT NULL, 
	commits BIGINT NOT NULL, 
	PRIMARY KEY (collection, day)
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
INSERT INTO "autocomplete_idempotency" VALUES('default','d8e2b0e3576eaa57c1583c0aca77e5d5','7e06c8b4354205511a2ef79389591a9a','[6]',1798204179);
CREATE TABLE autocomplete_imports (
	collection TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	done BIGINT NOT NULL, 
	PRIMARY KEY (collection, digest)
)
 WITHOUT ROWID

;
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
	revision BIGINT NOT NULL, 
	PRIMARY KEY (collection, "key")
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_sentences" VALUES('codes','Hi ',NULL,0,1,0,0,NULL,1798204179,1798204179,1);
INSERT INTO "autocomplete_sentences" VALUES('default','gone',NULL,0,0,0,0,NULL,0,0,9);
INSERT INTO "autocomplete_sentences" VALUES('default','oak desk','Oak Desk',5,1,1,0,'{"Oak Desk":5,"oak desk":1}',1798204179,1798204179,3);
INSERT INTO "autocomplete_sentences" VALUES('default','odd word',NULL,9,0,0,0,NULL,1798204179,1798204179,6);
INSERT INTO "autocomplete_sentences" VALUES('default','old secret',NULL,0,1,1,0,NULL,1798204179,1798204179,4);
INSERT INTO "autocomplete_sentences" VALUES('default','on sale',NULL,0,0,0,1,NULL,1798204179,1798204179,5);
CREATE TABLE autocomplete_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT autocomplete_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "autocomplete_version" VALUES('0001');
CREATE TABLE autocomplete_visits (
	collection TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	visitor TEXT NOT NULL, 
	spellings TEXT NOT NULL, 
	used_at BIGINT NOT NULL, 
	PRIMARY KEY (collection, "key", visitor)
)
 WITHOUT ROWID

;
INSERT INTO "autocomplete_visits" VALUES('default','oak desk','372c841a566275e22b8d21889c09b102','{"oak desk":1}',1798204179);
INSERT INTO "autocomplete_visits" VALUES('default','old secret','372c841a566275e22b8d21889c09b102','{"old secret":1}',1798204179);
CREATE INDEX autocomplete_sentences_feed ON autocomplete_sentences (collection, revision) WHERE revision <> 0;
CREATE INDEX autocomplete_idempotency_age ON autocomplete_idempotency (collection, created_at) WHERE created_at <> 0;
CREATE INDEX autocomplete_visits_visitor ON autocomplete_visits (collection, visitor) WHERE visitor <> '';
CREATE INDEX autocomplete_visits_age ON autocomplete_visits (collection, used_at) WHERE used_at <> 0;
COMMIT;
