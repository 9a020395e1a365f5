name: approximators # compares the families in conf/approximators/, and needs no stored data
